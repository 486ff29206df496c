"""`demo`: a scripted agent and a private Neovim, with no account needed."""

import argparse
import sys

from server.cli.output import AddCommand, say


def add_commands(add: AddCommand) -> None:
    add("demo", help="try a review with a scripted agent").set_defaults(handler=_demo)


def _demo(_: argparse.Namespace) -> int:
    from server import demo, logs

    logs.warnings_only()
    return demo.run(say, with_person=sys.stdin.isatty() and sys.stdout.isatty())
