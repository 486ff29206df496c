"""`session tail`, `send` and `wait`, with which a script drives a session."""

import argparse
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from protocol.errors import CallError
from protocol.limits import UNREAD_INPUT_BYTES
from server.cli.lifecycle import revive
from server.cli.output import say, warn
from server.control import client

_STATES = ("working", "waiting", "idle", "exited")
# The exit code that timeout(1) uses.
_TIMED_OUT = 124

Handler = Callable[[argparse.Namespace], int | None]


def add_commands(command: Callable[[str, Handler, str], argparse.ArgumentParser]) -> None:
    tail = command("tail", _tail, "print a session's screen")
    send = command("send", _send, "paste a prompt into a session, and press enter")
    wait = command("wait", _wait, "wait until a session is in one of these states")
    for parser in (tail, send, wait):
        parser.add_argument("name", metavar="NAME")
    tail.add_argument("--all", action="store_true", help="the history too")
    send.add_argument("text", metavar="TEXT", help="or - for standard input")
    send.add_argument("--force", action="store_true", help="even at a permission prompt")
    send.add_argument("--no-enter", action="store_true", help="only paste")
    about = f"{', '.join(_STATES)} (default: any but working)"
    wait.add_argument("states", nargs="*", type=_state, metavar="STATE", help=about)
    wait.add_argument("--timeout", type=_seconds, metavar="SECONDS", help="then exit with 124")


def _state(text: str) -> str:
    if text not in _STATES:
        raise argparse.ArgumentTypeError(f"{text!a} is not one of {', '.join(_STATES)}")
    return text


def _seconds(text: str) -> float:
    if not (re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,3}", text) and 0 < float(text) < 1e9):
        raise argparse.ArgumentTypeError(f"{text!a} is not a number of seconds above 0")
    return float(text)


def state_of(session: dict[str, Any]) -> str:
    state: str = session["state"]
    return f"exited ({session['exit_code']})" if state == "exited" else state


def _tail(arguments: argparse.Namespace) -> None:
    text = client.call("session/tail", name=arguments.name, history=arguments.all)["text"]
    for line in text.split("\n") if text else []:
        say(line)


def _send(arguments: argparse.Namespace) -> None:
    piped = arguments.text == "-"
    data = sys.stdin.buffer.read(UNREAD_INPUT_BYTES + 1) if piped else os.fsencode(arguments.text)
    if len(data) > UNREAD_INPUT_BYTES:
        raise CallError(f"The text is over the limit of {UNREAD_INPUT_BYTES >> 20} MiB")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise CallError(f"The text is not UTF-8, at byte {error.start}; nothing was sent") from None
    options = {"enter": not arguments.no_enter, "force": arguments.force}
    # A file's last line ending is no part of the prompt.
    client.call("session/send", name=arguments.name, text=text.rstrip("\r\n"), **options)


def _wait(arguments: argparse.Namespace) -> int:
    states = arguments.states or _STATES[1:]
    try:
        session = _reach(arguments.name, states, arguments.timeout)
    except client.NoAnswerError:
        warn(f"{arguments.name} is not {' or '.join(states)} after {arguments.timeout:g} seconds")
        return _TIMED_OUT
    if session["state"] not in states:
        raise CallError(f"{arguments.name} has {state_of(session)}")
    say(state_of(session))
    return 0


def _reach(name: str, states: Sequence[str], seconds: float | None) -> Any:
    """Return the session once it is in one of these states. A wait outlasts the daemon."""
    deadline = seconds and time.monotonic() + seconds
    while True:
        with client.connect() as daemon:
            daemon.be_patient(deadline and max(deadline - time.monotonic(), 0.001))
            with suppress(client.NotRunningError):
                return daemon.call("session/wait", name=name, states=states)
        revive()
