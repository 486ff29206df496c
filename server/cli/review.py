"""`show`, `accept` and `reject`: the command line as a reviewer."""

import argparse
import sys
from typing import Any

from protocol.errors import CallError, FileChangedError
from server.cli.output import DIFF_COLOURS, AddCommand, say
from server.control import client


def add_commands(add: AddCommand) -> None:
    show = add("show", help="print a preview's diff")
    accept = add("accept", help="accept a preview as proposed")
    reject = add("reject", help="reject a preview")
    for parser, handler in ((show, _show), (accept, _accept), (reject, _reject)):
        parser.add_argument("id", metavar="ID", help="as `code-preview status` lists it")
        parser.set_defaults(handler=handler)
    show.add_argument("--proposed", action="store_true", help="print the proposed text instead")
    accept.add_argument("--force", action="store_true", help="even if the file changed on disk")
    reject.add_argument("--reason", metavar="TEXT", help="why")


def _lines(text: str) -> list[str]:
    # Not splitlines(), which also splits at form feeds and lone CRs.
    return text.removesuffix("\n").split("\n") if text else []


def _show(arguments: argparse.Namespace) -> None:
    preview = client.call("show", id=arguments.id)
    if not arguments.proposed:
        _print_diff(preview)
    elif sys.stdout.isatty():
        for line in _lines(preview["proposed"]):
            say(line)
    else:
        sys.stdout.buffer.write(preview["proposed"].encode())


def _print_diff(preview: dict[str, Any]) -> None:
    import patiencediff

    say(f"{preview['agent']} proposes {preview['display_path']} ({preview['status']})", "bold")
    for warning in preview["warnings"]:
        say(f"Note: {warning}", "yellow")
    diff = patiencediff.unified_diff(
        _lines(preview["old"]),
        _lines(preview["new"]),
        "/dev/null" if preview["status"] == "created" else preview["path"],
        preview["path"],
        lineterm="",
        sequencematcher=patiencediff.PatienceSequenceMatcher,
    )
    line = None
    for line in diff:
        say(line, DIFF_COLOURS.get(line[0]))
    if line is None:
        say("No line changes.")


def _accept(arguments: argparse.Namespace) -> None:
    try:
        preview = client.call("accept", id=arguments.id, force=arguments.force)
    except client.RefusedError as error:
        if error.code == FileChangedError.code:
            raise CallError(f"{error}. It is still pending; --force accepts it anyway") from None
        raise
    say(f"Accepted {preview['path']}")


def _reject(arguments: argparse.Namespace) -> None:
    say(f"Rejected {client.call('reject', id=arguments.id, reason=arguments.reason)['path']}")
