"""`run`: starts an agent in this terminal, wired up for this launch."""

import argparse
import os
import select
import shutil
import signal
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from protocol.errors import CallError
from protocol.policy import Gate
from server import VERSION, paths, proxies
from server.cli.lifecycle import join_fields
from server.cli.output import AddCommand, warn
from server.control import client

if TYPE_CHECKING:
    from server.agents.integration import Launch

_READING_SECONDS = 5
_COMMAND_LINE = (
    "Until then the command line is the reviewer: "
    "`code-preview status`, then `show ID`, `accept ID` or `reject ID`."
)


def add_commands(add: AddCommand) -> None:
    run = add(
        "run",
        help="run an agent here, with its edits going to review",
        usage="%(prog)s CMD...",
        description="Run an agent in this terminal, starting the daemon if need be.",
    )
    run.add_argument("command", nargs=argparse.REMAINDER, metavar="CMD", help="such as: claude")
    run.set_defaults(handler=_run, usage_error=run.error)


def _run(arguments: argparse.Namespace) -> NoReturn:
    from server import config
    from server.cli import detached

    words = arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    if not words:
        arguments.usage_error("name the agent to run, as in `code-preview run claude`")
    name, *rest = words
    if (program := shutil.which(name)) is None:
        sys.exit(_cannot_run(name))
    policy = config.load(paths.config_file())
    status = detached.join(join_fields(["."]))
    # The daemon names a gate only once the person has switched it from Neovim.
    launch = _launch(name, rest, status.get("gate") or policy.gate)
    notices = [*policy.warnings, *launch.warnings]
    if status["version"] != VERSION:
        notices.append(
            f"The daemon is version {status['version']} and this command is {VERSION}. "
            "After `code-preview stop`, the next `run` starts the new one."
        )
    if launch.edits:
        notices += _about_editors(launch)
    for notice in notices:
        warn(notice)
    if notices and launch.interactive:
        _let_them_read(name)
    _become(program, [name, *launch.arguments], _environment(status["port"], launch))


def _cannot_run(name: str) -> int:
    """The exit codes are a shell's."""
    if os.sep in name and Path(name).exists():
        warn(f"{name} is not an executable file")
        return 126
    warn(f"{name}: command not found" + ("" if os.sep in name else " on PATH"))
    return 127


def _launch(name: str, arguments: list[str], gate: Gate) -> "Launch":
    from server import agents
    from server.agents.integration import Launch

    if integration := agents.for_command(name):
        return integration.launch(arguments, gate)
    warning = (
        f"{Path(name).name} is not an agent that code-preview knows "
        f"({', '.join(agents.INTEGRATIONS)}), so its edits may go unreviewed."
    )
    return Launch(arguments, [warning], connects=True)


def _about_editors(launch: "Launch") -> list[str]:
    folder = os.path.realpath(".")
    located = client.call("locate", folder=folder, editor=os.environ.get("NVIM") or None)
    if editor := located.get("editor"):
        return [] if editor["has_ui"] else ["Your Neovim is suspended. Previews wait for its `fg`."]
    # Asked again, since `locate` has waited for the Neovims that were still attaching.
    problems = client.call("status")["editor_problems"]
    return [
        *(f"Cannot use the Neovim at {each['address']}: {each['problem']}" for each in problems),
        f"No Neovim is open in {folder}. Start `nvim` there at any time, and previews go to it.",
        _COMMAND_LINE if launch.connects else "Until then edits go unreviewed.",
    ]


def _let_them_read(name: str) -> None:
    """Agents switch to the alternate screen at once, which hides what was printed before."""
    if not (sys.stdin.isatty() and sys.stdout.isatty() and sys.stderr.isatty()):
        return
    warn(f"Starting {Path(name).name} in {_READING_SECONDS} seconds. Enter starts it now.")
    if sys.platform == "win32":
        time.sleep(_READING_SECONDS)
    elif select.select([sys.stdin], [], [], _READING_SECONDS)[0]:
        os.read(sys.stdin.fileno(), 4096)


def _environment(port: int, launch: "Launch") -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name not in launch.unset}
    kept.update(launch.environment)
    # An unknown command gets the port too: it may be a wrapper around Claude Code.
    return {**kept, **proxies.loopback_exceptions(kept), "CLAUDE_CODE_SSE_PORT": str(port)}


def _become(program: str, words: list[str], environment: dict[str, str]) -> NoReturn:
    try:
        if sys.platform == "win32":
            import subprocess

            # Windows has no exec, and Ctrl-C is meant for the agent.
            signal.signal(signal.SIGINT, lambda *_: None)
            sys.exit(subprocess.call([program, *words[1:]], env=environment))
        # Python ignores these two, and the agent would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execve(program, words, environment)
    except OSError as error:
        raise CallError(f"Cannot start {program}: {error.strerror}") from None
