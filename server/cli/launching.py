"""Wires a command up for one launch, for `run` and for `session start`."""

import os
import select
import shutil
import sys
import time
from pathlib import Path
from typing import Any, NamedTuple

from protocol.errors import CallError
from server import agents, config
from server.agents.command import Command, Launch
from server.cli import detached
from server.cli.lifecycle import join_fields
from server.cli.output import warn
from server.control import client
from server.install import nvim_loader
from server.reviewers import web
from server.system import paths, proxies

_READING_SECONDS = 5
_COMMAND_LINE = (
    "Until then the command line is the reviewer: "
    "`code-preview status`, then `show ID`, `accept ID` or `reject ID`."
)


class Wired(NamedTuple):
    """A command that is ready to start."""

    program: str
    # The first is the command's name.
    arguments: list[str]
    environment: dict[str, str]
    # Something was printed that the command is about to hide.
    needs_reading: bool
    launch: Launch


def wire(words: list[str], *, in_session: bool) -> Wired:
    """Start the daemon if need be, and say what the person should know."""
    name, *rest = words
    if (program := shutil.which(name, path=nvim_loader.path_without_launchers())) is None:
        sys.exit(_cannot_run(name))
    policy = config.load(paths.config_file())
    status = detached.join(join_fields(["."]))
    # The daemon names a gate only once the person has switched it from Neovim.
    launch = _launch(name, Command(program, rest, status.get("gate") or policy.gate))
    if launch.folder != Path.cwd() and launch.folder.is_dir():
        status = detached.join(join_fields([str(launch.folder)]))
    notices = list(policy.warnings)
    # A session is for any command, so there an unknown one is no cause for a warning.
    is_agent = not in_session or agents.for_command(name) is not None
    notices += launch.warnings if is_agent else []
    if launch.edits and is_agent:
        notices += _about_reviewers(launch, status)
    for notice in notices:
        warn(notice)
    defaults = agents.session_environment() if in_session else {}
    environment = defaults | _environment(status, launch)
    arguments = [name, *(launch.session_flags if in_session else ()), *launch.arguments]
    return Wired(program, arguments, environment, bool(notices) and launch.interactive, launch)


def report(wired: Wired, pid: int) -> None:
    """Tell the daemon which process the agent is, so that it notices if no hook comes from it."""
    launch = wired.launch
    if not (launch.edits and (integration := agents.for_command(wired.arguments[0]))):
        return
    try:
        client.call(
            "launched",
            agent=integration.name,
            title=integration.title,
            pid=pid,
            folder=str(launch.folder),
            editor=os.environ.get("NVIM") or None,
            transcripts=launch.transcripts if launch.interactive else None,
            silent_until_prompted=launch.silent_until_prompted,
        )
    except CallError as error:
        warn(f"If this agent's hooks are off, that will go unnoticed: {error}")


def _cannot_run(name: str) -> int:
    """Say why a command cannot be run, and return the exit code that a shell would give."""
    if os.sep in name and Path(name).exists():
        warn(f"{name} is not an executable file")
        return 126
    warn(f"{name}: command not found" + ("" if os.sep in name else " on PATH"))
    return 127


def _launch(name: str, command: Command) -> Launch:
    if integration := agents.for_command(name):
        return integration.launch(command)
    warning = (
        f"{Path(name).name} is not an agent that code-preview knows "
        f"({', '.join(agents.INTEGRATIONS)}), so its edits may go unreviewed."
    )
    return Launch(command.arguments, [warning], connects=True)


def _about_reviewers(launch: Launch, status: dict[str, Any]) -> list[str]:
    folder = str(launch.folder)
    located = client.call("locate", folder=folder, editor=os.environ.get("NVIM") or None)
    if editor := located.get("editor"):
        return [] if editor["has_ui"] else ["Your Neovim is suspended. Previews wait for its `fg`."]
    if status.get("pages"):
        # This is no warning, so the agent need not wait for it to be read.
        warn(web.IS_OPEN)
        return []
    if config.load(paths.config_file()).wait_for_reviewer:
        warn(f"No Neovim is open in {folder}. Edits wait for one, as wait_for_reviewer is set.")
        return []
    # Asked again, since `locate` has waited for the Neovims that were still attaching.
    problems = client.call("status")["editor_problems"]
    return [
        *(f"Cannot use the Neovim at {each['address']}: {each['problem']}" for each in problems),
        f"No Neovim is open in {folder}. Start `nvim` there at any time, and previews go to it.",
        # The page's address holds its token, and this text may end up in a log.
        *(["Or review them in a browser, with `code-preview web`."] if web.is_built() else []),
        _COMMAND_LINE if launch.connects else "Until then edits go unreviewed.",
    ]


def let_them_read(name: str) -> None:
    """Pause after a warning, since an agent hides it at once behind the alternate screen."""
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        return
    warn(f"Starting {Path(name).name} in {_READING_SECONDS} seconds. Enter starts it now.")
    if sys.platform == "win32":
        time.sleep(_READING_SECONDS)
    elif select.select([sys.stdin], [], [], _READING_SECONDS)[0]:
        os.read(sys.stdin.fileno(), 4096)


def _environment(status: dict[str, Any], launch: Launch) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in launch.unset}
    kept.update(launch.environment)
    return kept | proxies.loopback_exceptions(kept) | agents.ide_environment(status)
