"""The `code-preview` command. Each group imports what is slow to load only when it runs."""

import argparse
import os
import sys
import threading
import time

from protocol.errors import CallError
from server import VERSION
from server.cli import (
    demo,
    doctor,
    hook,
    install,
    lifecycle,
    review,
    run,
    session,
    start,
    turn,
    web,
)
from server.cli.output import warn

GROUPS = (run, web, session, start, lifecycle, review, turn, install, hook, doctor, demo)
_THREAD_SECONDS = 0.5


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="code-preview", description="Review your coding agents' edits in Neovim."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in GROUPS:
        group.add_commands(commands.add_parser)
    return parser


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        code: int = arguments.handler(arguments) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (CallError, OSError) as error:
        warn(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        _let_threads_end()
    return code


def _let_threads_end() -> None:
    """Python can crash if a Neovim's thread wakes, inside pynvim's greenlet, while it exits."""
    deadline = time.monotonic() + _THREAD_SECONDS
    for thread in threading.enumerate():
        if thread.daemon:
            # That of a suspended Neovim never ends, but does not wake either.
            thread.join(max(0, deadline - time.monotonic()))
