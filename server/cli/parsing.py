"""Reads the command line, and runs its handler."""

import argparse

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


def run_command(words: list[str]) -> int:
    arguments = _parser().parse_args(words)
    if arguments.minds_version:
        restarting.mind_version()
    return arguments.handler(arguments) or 0
