"""`turn` and `review`: read, keep, stage and undo what has changed in this workspace."""

import argparse
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from protocol.errors import CallError
from server.cli.output import DIFF_COLOURS, AddCommand, confirm, say, warn
from server.control import client

_LISTED_TURNS = 10
_NAME_COLUMNS = 50
_FROM = "that turn and all later ones"


def add_commands(add: AddCommand) -> None:
    turn = add("turn", help="read, keep or undo what an agent did in a turn")
    commands = turn.add_subparsers(title="commands", metavar="COMMAND", required=True)
    listing = commands.add_parser("list", help="list the latest turn's files, and earlier turns")
    diff = commands.add_parser("diff", help="print a turn's diff; into a pipe, as a patch")
    keep = commands.add_parser("keep", help="mark a turn's files as reviewed")
    undo = commands.add_parser("undo", help="take a turn's changes back, keeping later work")
    for parser, handler in ((listing, _list), (diff, _diff), (keep, _keep), (undo, _undo)):
        scopes = parser.add_mutually_exclusive_group()
        scopes.add_argument("--turn", metavar="ID", help="(default: the latest in this workspace)")
        if parser is undo:
            scopes.add_argument("--from", dest="first", metavar="ID", help=_FROM)
        if parser is not listing:
            parser.add_argument("paths", nargs="*", metavar="PATH", help="only these")
        parser.set_defaults(handler=handler, choose=_choice, first=None)
    listing.add_argument("--all", action="store_true", help=f"more than {_LISTED_TURNS} turns")
    listing.add_argument("--json", action="store_true", help="print JSON")
    keep.add_argument("--all", action="store_true", help="of every turn in this workspace")
    undo.add_argument("--yes", action="store_true", help="do not ask")
    undo.add_argument("--uncertain", action="store_true", help="with --yes: uncertain files too")
    undo.add_argument("--reason", metavar="TEXT", help="why, for the model")
    _add_review(add)


def _add_review(add: AddCommand) -> None:
    review = add("review", help="read, keep or stage what is unreviewed, uncommitted or a branch")
    commands = review.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, handler, words in (
        ("list", _list_files, "list the files, and which have been read"),
        ("diff", _diff, "print the diff; into a pipe, as a patch"),
        ("keep", _keep_chosen, "mark files as read"),
        ("stage", _stage, "stage these files, or all that has been read"),
    ):
        parser = commands.add_parser(
            name, help=words, epilog="The default scope is what is unreviewed."
        )
        scopes = parser.add_mutually_exclusive_group()
        scopes.add_argument("--turn", metavar="ID", help="that turn")
        scopes.add_argument("--from", dest="first", metavar="ID", help=_FROM)
        scopes.add_argument("--uncommitted", action="store_true", help="all since the last commit")
        scopes.add_argument("--base", metavar="REF", help="all since the merge base with that ref")
        parser.add_argument("paths", nargs="*", metavar="PATH", help="only these")
        parser.set_defaults(handler=handler, choose=_scope_choice)
        if name == "list":
            parser.add_argument("--json", action="store_true", help="print JSON")


def _call(method: str, **params: Any) -> Any:
    def ask() -> Any:
        with client.connect() as daemon:
            client.refuse_first_release()
            # An undo takes as long as its files do, and a scope as long as git does.
            daemon.be_patient(None if method == "undo" or scope else 4 * client.ANSWER_SECONDS)
            return daemon.call(f"{group}/{method}", **params)

    scope = params.get("scope")
    # An agent may call only the `turn/` methods, which take every scope that is made of turns.
    is_of_git = scope and scope["kind"] in ("uncommitted", "branch")
    group = "review" if is_of_git or method == "stage" else "turn"

    try:
        return ask()
    except client.NotRunningError:
        from server.cli import detached
        from server.cli.lifecycle import join_fields

        detached.join(join_fields(["."]))
        return ask()


def _turns() -> Any:
    listed = _call("list", folder=str(Path.cwd()))
    if listed.get("problem"):
        warn(listed["problem"])
    return listed


def _choice(arguments: argparse.Namespace) -> dict[str, Any]:
    if arguments.first:
        return {"scope": {"kind": "from", "turn": arguments.first}, "paths": _paths(arguments)}
    if not (turn := arguments.turn or _turns().get("latest")):
        raise CallError(f"No turn has changed a file in {Path.cwd()}")
    return {"turn": turn, "paths": _paths(arguments)}


def _scope_choice(arguments: argparse.Namespace) -> dict[str, Any]:
    if arguments.turn or arguments.first:
        return _choice(arguments)
    kind = "uncommitted" if arguments.uncommitted else "unreviewed"
    scope = {"kind": kind} if arguments.base is None else {"kind": "branch", "base": arguments.base}
    return {"scope": {**scope, "folder": str(Path.cwd())}, "paths": _paths(arguments)}


def _paths(arguments: argparse.Namespace) -> list[str]:
    # Only a path's folder is resolved, since a symlink is a file of its own in a turn.
    paths = [Path(os.path.abspath(each)) for each in arguments.paths]  # noqa: PTH100
    return [str(path.parent.resolve() / path.name) for path in paths]


def _title(turn: dict[str, Any]) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(turn["ended"]))
    size = f"{turn['files']} file{'s' * (turn['files'] != 1)} +{turn['added']} -{turn['removed']}"
    facts = [f"unrecorded: {turn['problem']}" if "problem" in turn else size]
    facts += [f"{turn['unreviewed']} unreviewed"] * bool(turn["unreviewed"])
    facts += [f"{turn['unrecorded']} not recorded"] * bool(turn["unrecorded"])
    facts += ["interrupted"] * (turn["ending"] == "interrupted")
    return f"{turn['id']}  {when}  {turn['owner']}  {turn['prompt']}  ({', '.join(facts)})"


def _heading(found: dict[str, Any]) -> str:
    return _title(found["turn"]) if "turn" in found else f"{found['title']}  ({found['progress']})"


def _width(files: list[Any]) -> int:
    return min(max((len(file["name"]) for file in files), default=0), _NAME_COLUMNS)


def _list(arguments: argparse.Namespace) -> None:
    listed = {"turns": [], "latest": arguments.turn} if arguments.turn else _turns()
    chosen = listed.get("latest")
    found = _call("files", turn=chosen, prints=True) if chosen else {"files": []}
    if arguments.json:
        print(json.dumps({**found, "turns": listed["turns"]}, indent=2))
        return
    if chosen:
        _print_files(found)
    elif not listed["turns"]:
        say(f"No turn has changed a file in {Path.cwd()}.")
    others = [turn for turn in listed["turns"] if turn["id"] != chosen]
    shown = others if arguments.all else others[:_LISTED_TURNS]
    if shown:
        say()
        say("Others, for --turn ID:", "bold")
    for turn in shown:
        say(f"  {_title(turn)}")
    if len(shown) < len(others):
        say(f"  and {len(others) - len(shown)} more, with --all", "dim")


def _list_files(arguments: argparse.Namespace) -> None:
    found = _call("files", **_scope_choice(arguments), prints=True)
    if arguments.json:
        print(json.dumps(found, indent=2))
    else:
        _print_files(found)


def _print_files(found: dict[str, Any]) -> None:
    say(_heading(found), "bold")
    width = _width(found["files"])
    for file in found["files"]:
        counts = f"+{file['added']} -{file['removed']}" if "added" in file else ""
        labels = ", ".join(file["labels"])
        line = f"  {file['status']:8}  {file['name']:{width}}  {counts:9}  {labels}"
        say(line.rstrip(), "yellow" if "uncertain" in file else None)
    for note in found["notes"]:
        say(f"  {note}", "yellow")


def _diff(arguments: argparse.Namespace) -> None:
    choice = arguments.choose(arguments)
    is_patch = not sys.stdout.isatty()
    found = _call("files", **choice, prints=True)
    patch = _call("patch", **choice, binary=is_patch)["patch"]
    if is_patch:
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
        if any(each.startswith("mode ") for file in found["files"] for each in file["remarks"]):
            warn("A patch holds no permission but the executable bit; `turn list` has the others")
        for note in found["notes"]:
            warn(note)
        return
    say(_heading(found), "bold")
    labelled = [f"{f['name']}: {', '.join(f['labels'])}" for f in found["files"] if f["labels"]]
    for line in (*labelled, *found["notes"]):
        say(line, "yellow")
    in_hunk = False
    for line in patch.split("\n")[:-1]:
        in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff "))
        say(line, DIFF_COLOURS.get(line[:1]) if in_hunk else "bold")


def _keep(arguments: argparse.Namespace) -> None:
    if not arguments.all:
        choices = [_choice(arguments)]
    elif arguments.paths or arguments.turn:
        raise CallError("--all takes no PATH and no --turn")
    else:
        choices = [{"turn": turn["id"]} for turn in _turns()["turns"] if turn["unreviewed"]]
    for choice in choices:
        _keep_files(choice)


def _keep_chosen(arguments: argparse.Namespace) -> None:
    _keep_files(_scope_choice(arguments))


def _keep_files(choice: dict[str, Any]) -> None:
    found = _call("files", **choice)
    listed = {**choice, "scope": found["scope"]}
    kept = _call("keep", **listed, version=found.get("printed", found["version"]))
    say(_heading(kept), "bold")
    say(f"{kept['summary']}.")


def _stage(arguments: argparse.Namespace) -> int:
    done = _call("stage", **_scope_choice(arguments), as_printed=True)
    say(f"{done['summary']}.")
    for line in done["left_out"]:
        warn(line)
    return int(bool(done["left_out"]))


def _print_plan(files: list[Any]) -> None:
    width = _width(files)
    for file in files:
        is_plain = {"problem", "uncertain", "remark"}.isdisjoint(file)
        say(f"  {file['name']:{width}}  {file['words']}", None if is_plain else "yellow")


def _ask(plan: dict[str, Any]) -> bool:
    """Put a plan's questions. Return whether its uncertain files are confirmed too."""
    if not confirm(plan["question"]):
        raise CallError("Nothing was undone" + "; --yes does not ask" * (not sys.stdin.isatty()))
    return "uncertain_question" in plan and confirm(plan["uncertain_question"])


def _undo(arguments: argparse.Namespace) -> int:
    choice = _choice(arguments)
    found = _call("files", **choice)
    say(_heading(found), "bold")
    choice["version"] = found["version"]
    uncertain = arguments.uncertain
    plan: dict[str, Any] = {"files": []}
    if not arguments.yes:
        plan = _call("undo", **choice, dry_run=True, uncertain=True)
        _print_plan(plan["files"])
        if "question" not in plan:
            say(f"{plan['summary']}.")
            return int(any("problem" in file for file in plan["files"]))
        uncertain = _ask(plan)
    done = _call("undo", **choice, uncertain=uncertain, reason=arguments.reason)
    foreseen = {(file["name"], file["words"]) for file in plan["files"]}
    _print_plan([file for file in done["files"] if (file["name"], file["words"]) not in foreseen])
    if "turn" in done:
        summary = "Undone" if done["is_whole"] else done["summary"]
        say(f"{summary}. To take that back: code-preview turn undo --turn {done['turn']}")
    else:
        say(f"{done['summary']}.")
    left = [file for file in done["files"] if "problem" in file]
    if left:
        doubts = arguments.yes and not uncertain and any("uncertain" in file for file in left)
        remedy = "; --uncertain confirms the uncertain ones" * doubts
        warn(f"{len(left)} of {len(done['files'])} left alone{remedy}")
    return 1 if left else 0
