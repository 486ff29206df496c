"""Adds our plugin to one launch of OpenCode, through the settings in its environment."""

import os

from protocol.policy import Gate
from server.agents.integration import Launch
from server.config import ConfigError
from server.install import settings_text
from server.install.jsonc import PlacedError
from server.install.wiring import MARK, Entry
from server.system import paths

_SETTINGS = "OPENCODE_CONFIG_CONTENT"
# First arguments that start no conversation, and so need no wiring.
_COMMANDS = {
    *("agent", "auth", "completion", "db", "debug", "export", "import", "mcp", "models", "plugin"),
    *("providers", "session", "stats", "uninstall", "upgrade", "-h", "--help", "-v", "--version"),
}
_WITHOUT_SCREEN = {"acp", "run", "serve", "web"}


def with_plugin(arguments: list[str], gate: Gate, plugin: str) -> Launch:
    first = arguments[0] if arguments else None
    if first in _COMMANDS:
        return Launch(arguments, interactive=False, edits=False)
    # With MARK in its name, a launch inside a launch finds the entry that is there.
    file = paths.state_folder() / f"{MARK}.opencode.js"
    paths.write_private(file, plugin)
    entry = Entry(file, ("plugin",), file.as_uri())
    try:
        settings = settings_text.with_ours(os.environ.get(_SETTINGS, ""), [entry], {})
    except PlacedError as error:
        raise ConfigError(f"{_SETTINGS}, {error}") from None
    return Launch(
        arguments,
        _warnings(arguments, gate),
        interactive=first not in _WITHOUT_SCREEN,
        environment={_SETTINGS: settings},
    )


def _warnings(arguments: list[str], gate: Gate) -> list[str]:
    options = arguments[: arguments.index("--")] if "--" in arguments else arguments
    flags = {word.partition("=")[0] for word in options}
    warnings = []
    if "--pure" in flags or os.environ.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        warnings.append(
            "With --pure or OPENCODE_PURE, OpenCode loads no plugin, so edits go unreviewed."
        )
    if options[:1] == ["attach"] or "--attach" in flags:
        warnings.append(
            "Edits are made by the server that this attaches to. They go unreviewed unless it was "
            "started with `code-preview run`, or after `code-preview install opencode`."
        )
    if gate == "agent":
        warnings.append(
            'With gate = "agent", edits go unreviewed unless OpenCode\'s settings have '
            '"permission": {"edit": "ask"}.'
        )
    return warnings
