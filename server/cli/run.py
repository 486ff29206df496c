"""`run`: starts an agent in this terminal, wired up for this launch."""

import argparse
import os
import signal
import sys
from typing import NoReturn

from protocol.errors import CallError
from server.cli.output import AddCommand


def add_commands(add: AddCommand) -> None:
    run = add(
        "run",
        help="run an agent here, with its edits going to review",
        usage="%(prog)s CMD...",
        description="Run an agent in this terminal, starting the daemon if need be.",
    )
    run.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="CMD", help="the agent, with its arguments"
    )
    run.set_defaults(handler=_run, parser=run)


def command_of(arguments: argparse.Namespace) -> list[str]:
    words: list[str] = (
        arguments.command[1:] if arguments.command[:1] == ["--"] else arguments.command
    )
    if not words:
        arguments.parser.error(f"name the agent to run, as in `{arguments.parser.prog} AGENT`")
    return words


def _run(arguments: argparse.Namespace) -> NoReturn:
    from server.cli import launching

    words = command_of(arguments)
    wired = launching.wire(words, in_session=False)
    if wired.needs_reading:
        launching.let_them_read(words[0])
    launching.report(wired, os.getpid())
    _become(wired.program, wired.arguments, wired.environment)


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
