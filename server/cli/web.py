"""`web`: opens the page."""

import argparse
import sys

from protocol.errors import CallError
from server.cli.output import AddCommand, say, warn
from server.control import client
from server.reviewers import web
from server.system import browser


def add_commands(add: AddCommand) -> None:
    parser = add("web", help="open the page with every preview, session and turn")
    parser.add_argument("--print", action="store_true", help="print its address, with the token")
    parser.add_argument("--port", type=int, help="move it to this port, where it stays")
    parser.add_argument("--new-token", action="store_true", help="shut out every browser so far")
    parser.set_defaults(handler=_web)


def _web(arguments: argparse.Namespace) -> None:
    from server.cli import detached
    from server.cli.lifecycle import join_fields

    if not web.is_built():
        raise CallError(web.MISSING)
    detached.join(join_fields(["."]))
    client.refuse_first_release()
    address = client.call("web", port=arguments.port, new_token=arguments.new_token)
    if arguments.print:
        say(address["url"])
    elif browser.show(address["once"]):
        say("Opened the page in your browser. `code-preview web --print` gives its address.")
    else:
        warn("No browser can be opened here. This address works once, within two minutes:")
        sys.stderr.flush()
        say(address["once"])
