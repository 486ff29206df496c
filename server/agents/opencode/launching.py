"""Wires OpenCode up, for good or for one launch, and finds what switches its plugins off."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from server.agents import javascript
from server.agents.command import Command, Launch
from server.agents.integration import agent_home
from server.agents.opencode import hooks
from server.config import ConfigError
from server.install import settings_text
from server.install.jsonc import PlacedError
from server.install.wiring import LINKS, SIGNATURE, Entry, OwnFile, Wiring
from server.system.finding import Finding

PLAIN_COMMANDS = frozenset(
    {
        *("agent", "auth", "completion", "db", "debug", "export", "import", "mcp", "models"),
        *("plugin", "providers", "session", "stats", "uninstall", "upgrade"),
        *("-h", "--help", "-v", "--version"),
    }
)
_WITHOUT_SCREEN = {"acp", "run", "serve", "web"}
_SETTINGS = "OPENCODE_CONFIG_CONTENT"
_LINK = f"{LINKS}/{SIGNATURE}.opencode-link.js"
_IMPORTER = """\
// Loads code-preview's plugin, and does nothing where code-preview is not installed.
// `code-preview uninstall opencode` removes this file.
import {{ existsSync }} from "node:fs";
import {{ homedir }} from "node:os";
import {{ resolve }} from "node:path";

export async function CodePreview(context) {{
  const file = resolve(homedir(), {file});
  return existsSync(file) ? (await import(file)).CodePreview(context) : {{}};
}}
"""


def refresh() -> None:
    tools = {"editTools": hooks.EDIT_TOOLS, "ignoredTools": hooks.NOT_WRITING}
    javascript.refresh("opencode", "CodePreview", hooks.EVENTS, **tools)


def wiring(project: Path | None) -> Wiring:
    direct = _IMPORTER.format(file=json.dumps(str(javascript.entry_file("opencode"))))
    steps = ["Restart OpenCode."]
    if project is None:
        # OpenCode uses this folder on macOS and Windows too.
        config = agent_home(os.environ, "XDG_CONFIG_HOME", ".config")
        return Wiring(
            [OwnFile(config / "opencode/plugins/code-preview.js", direct, hooks.EVENTS)], steps
        )
    linked = _IMPORTER.format(file=json.dumps(_LINK))
    plugin = OwnFile(project / ".opencode/plugins/code-preview.js", linked, hooks.EVENTS)
    return Wiring([plugin], steps, shared=[OwnFile(Path.home() / _LINK, direct)])


def wire(command: Command) -> Launch:
    refresh()
    plugin = javascript.entry_file("opencode")
    entry = Entry(plugin, ("plugin",), plugin.as_uri())
    try:
        settings = settings_text.with_ours(os.environ.get(_SETTINGS, ""), [entry], {})
    except PlacedError as error:
        raise ConfigError(f"{_SETTINGS}, {error}") from None
    return Launch(
        command.arguments,
        _warnings(command),
        interactive=command.first not in _WITHOUT_SCREEN,
        environment={_SETTINGS: settings},
        folder=_folder(command),
    )


def _folder(command: Command) -> Path:
    """The interactive program takes its project as the first argument, and `run` by --dir."""
    first = command.first
    if first and first not in (*_WITHOUT_SCREEN, "attach") and os.path.isdir(first):  # noqa: PTH112
        return Path(first).resolve()
    return command.folder("--dir")


def _warnings(command: Command) -> list[str]:
    warnings = []
    if command.first == "attach" or command.given("--attach"):
        warnings.append(
            "Edits are made by the server that this attaches to. They go unreviewed unless it was "
            "started with `code-preview run`, or after `code-preview install opencode`."
        )
    if command.gate == "agent":
        warnings.append(
            'With gate = "agent", edits go unreviewed unless OpenCode\'s settings have '
            '"permission": {"edit": "ask"}.'
        )
    return warnings


def obstacles(command: Command, _: Launch) -> Iterator[Finding]:
    if command.given("--pure") or _is_set("OPENCODE_PURE"):
        text = "With --pure or OPENCODE_PURE, OpenCode loads no plugin, so edits go unreviewed"
        yield Finding("broken", "opencode", text, "Remove it.")


def diagnose(_: Command) -> Iterator[Finding]:
    """Check what stops an installed plugin, but not the one that `run` adds."""
    name = "OPENCODE_DISABLE_PROJECT_CONFIG"
    in_project, for_user = (wiring(place).parts[0].file.exists() for place in (Path.cwd(), None))
    if _is_set(name) and in_project and not for_user:
        text = f"With {name}, OpenCode does not load this project's plugin"
        yield Finding("broken", "opencode", text, "Remove it, or install with --user.")


def _is_set(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "true")
