"""Wires OpenCode up, for good or for one launch, and finds what switches its plugins off."""

import os
from collections.abc import Iterator
from pathlib import Path

from server.agents.command import Command, Launch
from server.agents.integration import agent_home
from server.agents.javascript import Plugin
from server.agents.opencode import edit_tools, hooks, versions
from server.config import ConfigError
from server.install import settings_text
from server.install.jsonc import PlacedError
from server.install.wiring import Entry, Wiring
from server.system.finding import Finding

PLAIN_COMMANDS = frozenset(
    {
        *("auth", "debug", "mcp", "models", "plugin", "session", "stats", "uninstall", "upgrade"),
        *("--completions", "-h", "--help", "-v", "--version"),
    }
)
# The plain commands of one major version. The other takes such a word for a project's folder.
_PLAIN_IN_VERSION = {
    **dict.fromkeys(("agent", "completion", "db", "export", "import", "providers"), 1),
    **dict.fromkeys(("api", "pair", "reload", "service", "update"), 2),
}
_WITHOUT_SCREEN = {"acp", "run", "serve", "web"}
_SETTINGS = "OPENCODE_CONFIG_CONTENT"
# Version 1 calls `server`, and version 2 `setup`.
_EXPORTS = """\
export default {{
  id: "code-preview.{kind}",
  server: async (context) => (await start(context)) ?? {{}},
  setup: start,
}};"""
PLUGIN = Plugin(
    agent="opencode",
    events=hooks.EVENTS,
    settings={"editTools": edit_tools.NAMES, "ignoredTools": hooks.NOT_WRITING},
    exports=lambda kind: _EXPORTS.format(kind=kind),
)


def wiring(project: Path | None) -> Wiring:
    # OpenCode uses this folder on macOS and Windows too.
    config = agent_home(os.environ, "XDG_CONFIG_HOME", ".config")
    folder = project / ".opencode" if project else config / "opencode"
    file = folder / "plugins/code-preview.js"
    return PLUGIN.wiring(file, ["Restart OpenCode."], in_project=bool(project))


def wire(command: Command) -> Launch:
    plain_in = _PLAIN_IN_VERSION.get(command.first or "")
    if plain_in and plain_in == min(versions.major(command.program), 2):
        return Launch(command.arguments, interactive=False, edits=False)
    PLUGIN.refresh()
    # Version 2 takes only a folder here.
    folder = PLUGIN.launch_importer.parent
    entry = Entry(folder, ("plugin",), folder.as_uri())
    try:
        settings = settings_text.with_ours(os.environ.get(_SETTINGS, ""), [entry], {})
    except PlacedError as error:
        raise ConfigError(f"{_SETTINGS}, {error}") from None
    has_server = command.first in ("acp", "serve") or command.given("--standalone", "--server")
    would_share = not has_server and versions.major(command.program) > 1
    return Launch(
        ["--standalone"] * would_share + command.arguments,
        _warnings(command),
        interactive=command.first not in _WITHOUT_SCREEN,
        environment={_SETTINGS: settings},
        folder=_folder(command),
    )


def _folder(command: Command) -> Path:
    """The interactive program takes its project as the first argument, and `run` by --dir."""
    first = command.first
    if first and first not in (*_WITHOUT_SCREEN, "attach", "mini") and os.path.isdir(first):  # noqa: PTH112
        return Path(first).resolve()
    return command.folder("--dir")


def _warnings(command: Command) -> list[str]:
    warnings = []
    if command.first == "attach" or command.given("--attach", "--server"):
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
    is_pure = command.given("--pure") or _is_set("OPENCODE_PURE")
    if is_pure and versions.major(command.program) == 1:
        text = "With --pure or OPENCODE_PURE, OpenCode loads no plugin, so edits go unreviewed"
        yield Finding("broken", "opencode", text, "Remove it.")


def diagnose(command: Command) -> Iterator[Finding]:
    """Check what stops an installed plugin, but not the one that `run` adds."""
    in_project, for_user = (wiring(place).parts[0].file for place in (Path.cwd(), None))
    for name in ("OPENCODE_DISABLE_PROJECT_CONFIG", "OPENCODE_CONFIG_PROJECT_DISABLE"):
        if _is_set(name) and in_project.exists() and not for_user.exists():
            text = f"With {name}, OpenCode does not load this project's plugin"
            yield Finding("broken", "opencode", text, "Remove it, or install with --user.")
    for file, option in ((in_project, ""), (for_user, " --user")):
        is_for_1_alone = file.is_file() and b"export default" not in file.read_bytes()
        if is_for_1_alone and versions.major(command.program) > 1:
            remedy = f"Run `code-preview install opencode{option}` again."
            yield Finding("broken", "opencode", f"OpenCode 2 does not load {file}", remedy)


def _is_set(name: str) -> bool:
    return os.environ.get(name, "").lower() in ("1", "true")
