"""`demo`: a scripted agent and a private Neovim, with no account needed."""

import argparse
import sys

from server.cli.output import AddCommand, say


def add_commands(add: AddCommand) -> None:
    demo = add("demo", help="try a review with a scripted agent")
    demo.add_argument("--web", action="store_true", help="on the web page, with no Neovim")
    demo.set_defaults(handler=_demo, minds_version=False)


def _demo(arguments: argparse.Namespace) -> int:
    from server import demo
    from server.system import logs

    logs.warnings_only()
    return demo.run(
        say, on_terminal=sys.stdin.isatty() and sys.stdout.isatty(), on_page=arguments.web
    )
