"""`session`: programs that the daemon holds, so that they outlive their window."""

import argparse
import json
import os
import re
import shlex
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from protocol.errors import CallError
from protocol.limits import GRID_COLUMNS, GRID_ROWS
from server.cli import session_scripting
from server.cli.lifecycle import revive
from server.cli.output import AddCommand, plain, say
from server.cli.run import command_of
from server.cli.session_scripting import Handler, state_of
from server.control import client
from server.sessions import UNAVAILABLE, Size, not_running

if TYPE_CHECKING:
    from server.sessions.store import Store

_DETACHED_SIZE = Size(120, 40)


def add_commands(add: AddCommand) -> None:
    session = add("session", help="hold agents, so that they outlive their window")
    commands = session.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: Handler, about: str) -> argparse.ArgumentParser:
        parser = commands.add_parser(name, help=about, description=f"{about.capitalize()}.")
        parser.set_defaults(handler=_if_available, run=handler, parser=parser)
        return parser

    start = command("start", _start, "start a command in a new session, and attach")
    start.add_argument("--name", help="default: the command's, numbered if that is taken")
    start.add_argument(
        "command", nargs=argparse.REMAINDER, metavar="CMD", help="a program, with its arguments"
    )
    resume = command("resume", _resume, "start a stored session again, on its conversation")
    resume.add_argument("name", nargs="?", metavar="NAME", help="not needed if there is only one")
    for parser in (start, resume):
        parser.add_argument("--detach", action="store_true", help="print its name; do not attach")
        parser.add_argument(
            "--colours", metavar="'FG BG'", help="as rrggbb (default: this terminal's)"
        )
        parser.add_argument("--size", type=_size, metavar="COLSxROWS", help="until it is viewed")
    rename = command("rename", _rename, "give a session another name")
    rename.add_argument("name", metavar="OLD")
    rename.add_argument("new_name", metavar="NEW")
    listing = command("list", _list, "list the sessions")
    listing.add_argument("--json", action="store_true", help="print JSON")
    attach = command("attach", _attach, "show a session in this terminal")
    attach.add_argument("name", nargs="?", metavar="NAME", help="not needed if there is only one")
    for parser in (start, resume, attach):
        about = "default: %(default)s"
        parser.add_argument("--detach-key", type=_key, default="ctrl-\\", metavar="KEY", help=about)
    session_scripting.add_commands(command)
    kill = command("kill", _kill, "end a session's program, or dismiss one that has none")
    kill.add_argument("name", metavar="NAME")


def _size(text: str) -> Size:
    found = re.fullmatch(r"([0-9]{1,9})x([0-9]{1,9})", text)
    if found and 2 <= int(found[1]) <= GRID_COLUMNS and 2 <= int(found[2]) <= GRID_ROWS:
        return Size(int(found[1]), int(found[2]))
    raise argparse.ArgumentTypeError(f"{text!a} is no size from 2x2 to {GRID_COLUMNS}x{GRID_ROWS}")


def _key(text: str) -> str:
    # Ctrl with h, i, j, m or [ is left out: those are Backspace, Tab, Enter and Escape.
    if found := re.fullmatch(r"ctrl-([a-gkln-z\\\]^_])", text.lower()):
        return found[1]
    raise argparse.ArgumentTypeError(f"{text!a} cannot be the detach key; try ctrl-q or ctrl-]")


def _if_available(arguments: argparse.Namespace) -> int | None:
    if find_spec("pyghostty") is None:
        raise CallError(UNAVAILABLE)
    revive()
    run: Handler = arguments.run
    try:
        return run(arguments)
    except client.NotRunningError:
        name = getattr(arguments, "name", None)
        if run is not _start and run is not _resume and name in _store().by_name:
            raise CallError(not_running(name)) from None
        raise


def _start(arguments: argparse.Namespace) -> int:
    return _launch(arguments, command_of(arguments), name=arguments.name)


def _resume(arguments: argparse.Namespace) -> int:
    from server.cli import resuming

    stored = resuming.choose(arguments.name, _sessions())
    words = resuming.prepare(stored)
    return _launch(arguments, words, name=stored.name, resumes=True, warned=bool(stored.left_out))


def _launch(
    arguments: argparse.Namespace,
    words: list[str],
    *,
    name: str | None,
    resumes: bool = False,
    warned: bool = False,
) -> int:
    from server.cli import attaching, colours, launching, terminal

    if not arguments.detach:
        terminal.require("Use --detach to start it without attaching")
    wired = launching.wire(words, in_session=True)
    if (wired.needs_reading or warned) and not arguments.detach:
        launching.let_them_read(words[0])
    size = arguments.size or (
        _DETACHED_SIZE if arguments.detach else terminal.size().within_limits()
    )
    told, typed = (arguments.colours, b"") if arguments.colours else colours.ask()
    # The umask can be read only by setting it.
    os.umask(umask := os.umask(0o077))
    started = client.call(
        "session/start",
        name=name,
        resumes=resumes,
        command=words,
        program=str(Path(wired.program).absolute()),
        arguments=wired.arguments,
        folder=str(Path.cwd()),
        environment=wired.environment,
        umask=umask,
        columns=size.columns,
        rows=size.rows,
        colours=told,
    )
    launching.report(wired, started["pid"])
    if arguments.detach:
        say(started["name"])
        return 0
    return attaching.attach(started["name"], arguments.detach_key, typed)


def _sessions() -> list[dict[str, Any]]:
    """Return all sessions, the resumable ones last. Listing them starts no daemon."""
    try:
        listed = client.call("session/list")
    except client.NotRunningError:
        listed = {"sessions": [], "resumable": [each.wire() for each in _store().resumable()]}
    return [
        {**each, "previews": each.get("previews", []), "exit_code": each.get("exit_code")}
        for each in [*listed["sessions"], *listed.get("resumable", [])]
    ]


def _store() -> "Store":
    from server.sessions.store import Store

    return Store().load()


def _rename(arguments: argparse.Namespace) -> None:
    from pydantic import ValidationError

    from protocol.base import describe
    from protocol.session import Rename

    try:
        rename = Rename(name=arguments.name, new_name=arguments.new_name)
        client.call("session/rename", **rename.wire())
    except ValidationError as error:
        raise CallError(describe(error).partition(": ")[2]) from None
    except client.NotRunningError:
        _store().change(arguments.name, name=arguments.new_name)
    say(f"Renamed {arguments.name} to {arguments.new_name}.")


def _list(arguments: argparse.Namespace) -> None:
    sessions = _sessions()
    if arguments.json:
        print(json.dumps(sessions, indent=2))
        return
    if not sessions:
        say("There are no sessions. `code-preview session start CMD` starts one.")
        return
    rows = [["NAME", "STATE", "PREVIEWS", "FOLDER", "COMMAND"]]
    for each in sessions:
        previews = " ".join(each["previews"]) or "-"
        command = shlex.join(each["command"])
        rows.append([each["name"], state_of(each), previews, plain(each["folder"]), command])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        colour = "bold" if row is rows[0] else "yellow" if row[1] == "waiting" else None
        say("  ".join(map(str.ljust, row, widths)).rstrip(), colour)


def _attach(arguments: argparse.Namespace) -> int:
    from server.cli import attaching

    names = [arguments.name]
    if not arguments.name:
        listed = _sessions()
        names = [each["name"] for each in listed if each["state"] != "resumable"]
        if listed and not names:
            raise CallError("No session is running. `code-preview session resume` starts one again")
    if len(names) != 1:
        raise CallError(f"Name one of: {', '.join(names)}" if names else "There are no sessions")
    if inside := os.environ.get("CODE_PREVIEW_SESSION"):
        first_names = {each["name"]: each.get("started_as") for each in _sessions()}
        if first_names.get(names[0]) == inside and inside not in first_names:
            raise CallError(f"This terminal is inside {names[0]}, which cannot show itself")
    return attaching.attach(names[0], arguments.detach_key)


def _kill(arguments: argparse.Namespace) -> None:
    try:
        dismissed = client.call("session/kill", name=arguments.name)["dismissed"]
    except client.NotRunningError:
        if arguments.name not in (store := _store()).by_name:
            raise
        store.forget(arguments.name)
        dismissed = True
    if dismissed:
        say(f"Dismissed {arguments.name}.")
    else:
        say(f"Ended {arguments.name}. Its screen stays until another `kill` dismisses it.")
