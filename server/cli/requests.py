"""Requests on the command line: `answer`, and `show`, `accept` and `reject` with a request's id."""

import argparse
from collections.abc import Callable
from typing import Any

from protocol.errors import CallError, UnknownMethodError, UnknownPreviewError
from server.cli.output import AddCommand, say
from server.control import client

Handler = Callable[[argparse.Namespace], None]
_COMMANDS = {
    "approve": "accept {id}",
    "always": "accept {id} --always",
    "answer": "answer {id} TEXT...",
    "refuse": "reject {id} --reason TEXT",
    "hand_back": "reject {id} --hand-back",
}


def add_commands(add: AddCommand) -> None:
    answer = add("answer", help="answer an agent's questions")
    answer.add_argument("id", metavar="ID", help="as `code-preview status` lists it")
    answer.add_argument(
        "texts",
        metavar="TEXT",
        nargs="+",
        help="one for each question: an option, several with commas between, or your own words",
    )
    answer.set_defaults(handler=_answer)


def by_kind(for_preview: Handler, for_request: Handler) -> Handler:
    """Build a handler that takes the id of a preview or of a request."""

    def handle(arguments: argparse.Namespace) -> None:
        is_request = getattr(arguments, "act", None) or _is_pending(arguments.id)
        (for_request if is_request else for_preview)(arguments)

    return handle


def _is_pending(request_id: str) -> bool:
    try:
        return bool(client.call("request/show", id=request_id))
    except client.RefusedError as error:
        # A daemon from before an upgrade does not know the method.
        if error.code not in (UnknownPreviewError.code, UnknownMethodError.code):
            raise
        return False


def status_line(request: dict[str, Any]) -> str:
    first, *more = request["text"].strip().split("\n")
    text = first[:80] + "…" * bool(more or first[80:])
    where = "" if request["acts"] else ", in its terminal"
    return f"{request['id']}  {request['kind']:8}  {text}  from {request['owner']}{where}"


def show(arguments: argparse.Namespace) -> None:
    request = client.call("request/show", id=arguments.id)
    if arguments.proposed:
        print(request["text"].removesuffix("\n"))
        return
    say(f"{request['owner']} {request['title']}", "bold")
    for detail in request["details"]:
        text = detail["text"].replace("\n", "\n  ")
        for line in f"{detail['label']}: {text}".split("\n"):
            say(line, "dim")
    for warning in request["warnings"]:
        say(f"Note: {warning}", "yellow")
    say()
    for question in request["questions"]:
        _print_question(question)
    for line in [] if request["questions"] else request["text"].removesuffix("\n").split("\n"):
        say(f"  {line}")
    say()
    for each in request["acts"]:
        say(f"{each['label']}: code-preview {_COMMANDS[each['act']].format(id=request['id'])}")
    if not request["acts"] and "session" in request:
        say(f"Go there: code-preview session attach {request['session']}")


def _print_question(question: dict[str, Any]) -> None:
    say(question["text"] + " (one or more)" * question["multiple"], "cyan")
    for option in question["options"]:
        say(f"  {option['label']}" + f": {option['description']}" * bool(option["description"]))


def accept(arguments: argparse.Namespace) -> None:
    if getattr(arguments, "rest", False):
        raise CallError("--rest takes a preview's id. A request is approved only by itself")
    _decide(arguments.id, arguments.act or "approve")


def reject(arguments: argparse.Namespace) -> None:
    _decide(arguments.id, arguments.act or "refuse", reason=arguments.reason)


def _answer(arguments: argparse.Namespace) -> None:
    questions = client.call("request/show", id=arguments.id)["questions"]
    answers = [[text] for text in arguments.texts]
    for question, answer in zip(questions, answers, strict=False):
        labels = {option["label"] for option in question["options"]}
        parts = [part.strip() for part in answer[0].split(",")]
        if question["multiple"] and answer[0] not in labels and labels.issuperset(parts):
            answer[:] = parts
    _decide(arguments.id, "answer", answers=answers)


def _decide(request_id: str, act: str, **more: object) -> None:
    say(client.call("request/decide", id=request_id, act=act, **more)["ending"]["text"])
