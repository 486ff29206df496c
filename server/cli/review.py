"""`show`, `accept` and `reject`: the command line as a reviewer."""

import argparse
import sys
import time
from typing import Any

from protocol.errors import CallError, FileChangedError
from server.cli import requests
from server.cli.output import DIFF_COLOURS, AddCommand, say
from server.control import client

_WRITE_SECONDS = 0.5
_POLL_SECONDS = 0.05


def add_commands(add: AddCommand) -> None:
    show = add("show", help="print a preview's diff, or a request")
    accept = add("accept", help="accept a preview as proposed, or approve a request")
    reject = add("reject", help="reject a preview, or refuse a request")
    for parser, handler in (
        (show, requests.by_kind(_show, requests.show)),
        (accept, _accept_or_take_back),
        (reject, requests.by_kind(_reject, requests.reject)),
    ):
        count = "?" if parser is accept else None
        parser.add_argument(
            "id", nargs=count, metavar="ID", help="as `code-preview status` lists it"
        )
        parser.set_defaults(handler=handler)
    instead = show.add_mutually_exclusive_group()
    instead.add_argument("--proposed", action="store_true", help="print the proposed text instead")
    instead.add_argument(
        "--why", action="store_true", help="print the whole prompt and the model's text instead"
    )
    accept.add_argument(
        "--force", action="store_true", help="overwrite conflicting changes on disk"
    )
    accept.add_argument(
        "--rest",
        action=argparse.BooleanOptionalAction,
        help="also let the rest of that agent's turn through; --no-rest [ID] takes that back",
    )
    accept.set_defaults(misused=accept.error)
    reject.add_argument("--reason", metavar="TEXT", help="why")
    for parser, flag, act, words in (
        (accept, "--always", "always", "also allow the like of a request, in its conversation"),
        (reject, "--hand-back", "hand_back", "leave a request to the agent's own prompt instead"),
    ):
        parser.add_argument(flag, dest="act", action="store_const", const=act, help=words)


def _lines(text: str) -> list[str]:
    # Not splitlines(), which also splits at form feeds and lone CRs.
    return text.removesuffix("\n").split("\n") if text else []


def _show(arguments: argparse.Namespace) -> None:
    preview = client.call("show", id=arguments.id)
    # The first release's daemon, which may run on after an upgrade, sends neither.
    preview = {"owner": preview["agent"], "explanation": [], **preview}
    if arguments.why:
        _print_explanation(preview)
    elif not arguments.proposed:
        _print_diff(preview)
    elif sys.stdout.isatty():
        for line in _lines(preview["proposed"]):
            say(line)
    else:
        sys.stdout.buffer.write(preview["proposed"].encode())


def _print_explanation(preview: dict[str, Any]) -> None:
    if not preview["explanation"]:
        say("No prompt or explanation is known for this change.")
    for passage in preview["explanation"]:
        say(f"{passage['label']}:", "bold")
        for line in _lines(passage["text"]):
            say(f"  {line}")


def _print_diff(preview: dict[str, Any]) -> None:
    import patiencediff

    from server.review.line_matcher import LineMatcher

    say(f"{preview['owner']} proposes {preview['display_path']} ({preview['status']})", "bold")
    for passage in preview["explanation"]:
        say(f"{passage['label']}: {passage['brief']}", "dim")
    for warning in preview["warnings"]:
        say(f"Note: {warning}", "yellow")
    diff = patiencediff.unified_diff(
        _lines(preview["old"]),
        _lines(preview["new"]),
        "/dev/null" if preview["status"] == "created" else preview["path"],
        preview["path"],
        lineterm="",
        sequencematcher=LineMatcher,
    )
    line = None
    for line in diff:
        say(line, DIFF_COLOURS.get(line[0]))
    if line is None:
        say("No line changes.")


def _accept_or_take_back(arguments: argparse.Namespace) -> None:
    if arguments.rest is False:
        say(f"{client.call('rest/end', id=arguments.id)['summary']}.")
        return
    if arguments.id is None:
        arguments.misused("the following arguments are required: ID")
    requests.by_kind(_accept, requests.accept)(arguments)


def _accept(arguments: argparse.Namespace) -> None:
    if arguments.rest:
        client.refuse_first_release()
    try:
        accepted = client.call(
            "accept", id=arguments.id, force=arguments.force, rest=bool(arguments.rest)
        )
    except client.RefusedError as error:
        if error.code != FileChangedError.code or not error.details:
            raise
        if merged := error.details.get("merged"):
            _print_diff(merged["shown"])
            remedy = "`accept` again takes this merge"
        else:
            remedy = f"--force overwrites {error.details['overwrites']}"
        raise CallError(f"{error}. It is still pending; {remedy}") from None
    # The first release's daemon does not follow the write.
    if "ending" not in accepted:
        say(f"Accepted {accepted['path']}")
        return
    ending = _ending_soon(accepted["ending"])
    if ending["kind"] in ("denied", "lost"):
        raise CallError(ending["text"])
    say(f"Accepted {accepted['path']}")
    if overwrites := accepted.get("overwrites"):
        say(f"The file had changed on disk, and this overwrites {overwrites}.", "yellow")
    if ending["kind"] != "accepted":
        say(f"{ending['text']}.")
    for rest in client.call("status")["rests"] if arguments.rest else ():
        if rest["id"] == arguments.id:
            say(f"{rest['text']}. To take that back: code-preview accept --no-rest {rest['id']}")


def _ending_soon(ending: dict[str, Any]) -> dict[str, Any]:
    """Give the agent a moment to write the file, or the gate to find that it cannot."""
    deadline = time.monotonic() + _WRITE_SECONDS
    while ending["kind"] == "accepted" and time.monotonic() < deadline:
        time.sleep(_POLL_SECONDS)
        try:
            ending = client.call("ending", id=ending["id"])
        except client.NotRunningError:
            raise CallError(
                "It was accepted, but the daemon ended before it saw the write"
            ) from None
    return ending


def _reject(arguments: argparse.Namespace) -> None:
    say(f"Rejected {client.call('reject', id=arguments.id, reason=arguments.reason)['path']}")
