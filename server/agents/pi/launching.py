"""Wires pi up, for good or for one launch, and finds whether it would load a project's wiring."""

import os
from collections.abc import Iterator
from pathlib import Path

from server.agents.command import Command, Launch
from server.agents.integration import agent_home
from server.agents.javascript import Plugin
from server.agents.pi import hooks
from server.agents.settings import Settings
from server.install.jsonc import Grammar
from server.install.wiring import Wiring
from server.system.finding import Finding

PLAIN_COMMANDS = frozenset(
    {
        *("auth", "config", "install", "list", "mcp", "remove", "uninstall", "update"),
        *("--export", "--list-models", "-h", "--help", "-v", "--version"),
    }
)
# pi lends its library only to the file that it loads itself.
_EXPORTS = """\
import * as library from "@earendil-works/pi-coding-agent";

export default (pi) => start({ pi, library });"""
PLUGIN = Plugin(
    agent="pi",
    events=hooks.EVENTS,
    settings={"editTools": hooks.EDIT_TOOLS, "ignoredTools": hooks.NOT_WRITING},
    exports=lambda _: _EXPORTS,
)


def _home(command: Command | None = None) -> Path:
    if command and command.given("--agent-dir"):
        return command.folder("--agent-dir")
    return agent_home(os.environ, "PI_CODING_AGENT_DIR", ".pi/agent").expanduser()


def wiring(project: Path | None) -> Wiring:
    folder = project / ".pi" if project else _home()
    steps = ["Restart pi, and trust this project." if project else "Restart pi."]
    return PLUGIN.wiring(folder / "extensions/code-preview.js", steps, in_project=bool(project))


def wire(command: Command) -> Launch:
    # This option alone may come before a subcommand, which any other would turn into a prompt.
    skipped = {"--agent-dir", *command.values("--agent-dir")}
    words = (w for w in command.options if w not in skipped and not w.startswith("--agent-dir="))
    if next(words, None) in PLAIN_COMMANDS:
        return Launch(command.arguments, interactive=False, edits=False)
    PLUGIN.refresh()
    prints = command.given("-p", "--print") or {"json", "rpc"} & {*command.values("--mode")}
    files = [Path.cwd() / ".pi/settings.json", _home(command) / "settings.json"]
    has_chosen = command.given("--tui-mode") or any(Settings(Grammar(), files).each("tuiMode"))
    return Launch(
        # pi loads this even with --no-extensions, and in a project that it does not trust.
        ["--extension", str(PLUGIN.launch_importer), *command.arguments],
        interactive=not prints,
        # Its full screen would keep earlier answers out of the session's history.
        session_flags=() if has_chosen else ("--tui-mode", "regular"),
    )


def diagnose(_: Command) -> Iterator[Finding]:
    """Check what stops an installed extension, but not the one that `run` adds."""
    in_project, for_user = (wiring(place).parts[0].file.exists() for place in (Path.cwd(), None))
    if in_project and not for_user and not _is_trusted(Path.cwd()):
        text = "pi does not trust this project, so it does not load its extension"
        yield Finding("broken", "pi", text, "Use /trust in pi, or install with --user.")


def _is_trusted(project: Path) -> bool:
    """The nearest folder with a saved decision counts, and else the default."""
    saved, settings = (Settings(Grammar(), [_home() / f]) for f in ("trust.json", "settings.json"))
    decisions = (
        value for each in (project, *project.parents) for _, value in saved.each(str(each))
    )
    is_default = any(value == "always" for _, value in settings.each("defaultProjectTrust"))
    return bool(next(decisions, is_default))
