"""The `code-preview` command.

Each module in GROUPS adds its commands to the parser, each with a handler. A handler returns its
exit code or raises CallError, whose message `main` prints. Most handlers make a few calls on the
control socket and print the result through `output`; the rules are the daemon's. `detached` starts
a daemon for those that need one, and `restarting` replaces one of another version.

All groups are loaded for every command, so each imports what is slow to load inside its handlers.
"""

import argparse
import os
import sys
import threading
import time

from protocol.errors import CallError
from server.cli import (
    demo,
    doctor,
    hook,
    install,
    lifecycle,
    requests,
    restarting,
    review,
    run,
    session,
    start,
    turn,
    web,
)
from server.cli.output import warn
from server.version import VERSION

GROUPS = (
    run,
    web,
    session,
    start,
    lifecycle,
    restarting,
    review,
    requests,
    turn,
    install,
    hook,
    doctor,
    demo,
)
_THREAD_SECONDS = 0.5


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="code-preview", description="Review your coding agents' edits in Neovim."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}")
    parser.set_defaults(minds_version=True)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in GROUPS:
        group.add_commands(commands.add_parser)
    return parser


def main(argv: list[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        if arguments.minds_version:
            restarting.mind_version()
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
    """Wait briefly for the Neovims' threads: Python can crash if one wakes while it exits."""
    deadline = time.monotonic() + _THREAD_SECONDS
    for thread in threading.enumerate():
        if thread.daemon:
            # A suspended Neovim's thread never ends, but does not wake either.
            thread.join(max(0, deadline - time.monotonic()))
