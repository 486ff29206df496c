"""The `code-preview` command. Each group imports what is slow to load only when it runs."""

import argparse
import os
import sys

from protocol.errors import CallError
from server import VERSION
from server.cli import demo, doctor, lifecycle, review, run
from server.cli.output import warn

GROUPS = (run, lifecycle, review, doctor, demo)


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
    return code
