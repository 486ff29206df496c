"""`turn`: reads, keeps and undoes what agents did in this workspace."""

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


def add_commands(add: AddCommand) -> None:
    turn = add("turn", help="read, keep or undo what an agent did in a turn")
    commands = turn.add_subparsers(title="commands", metavar="COMMAND", required=True)
    listing = commands.add_parser("list", help="list the latest turn's files, and earlier turns")
    diff = commands.add_parser("diff", help="print a turn's diff; into a pipe, as a patch")
    keep = commands.add_parser("keep", help="mark a turn's files as reviewed")
    undo = commands.add_parser("undo", help="take a turn's changes back, keeping later work")
    for parser, handler in ((listing, _list), (diff, _diff), (keep, _keep), (undo, _undo)):
        parser.add_argument("--turn", metavar="ID", help="(default: the latest in this workspace)")
        if parser is not listing:
            parser.add_argument("paths", nargs="*", metavar="PATH", help="only these")
        parser.set_defaults(handler=handler)
    listing.add_argument("--all", action="store_true", help=f"more than {_LISTED_TURNS} turns")
    listing.add_argument("--json", action="store_true", help="print JSON")
    keep.add_argument("--all", action="store_true", help="of every turn in this workspace")
    undo.add_argument("--yes", action="store_true", help="do not ask")
    undo.add_argument("--uncertain", action="store_true", help="with --yes: uncertain files too")
    undo.add_argument("--reason", metavar="TEXT", help="why, for the model")


def _call(method: str, **params: object) -> Any:
    def ask() -> Any:
        with client.connect() as daemon:
            # An undo takes as long as its files do.
            daemon.be_patient(None if method == "undo" else 4 * client.ANSWER_SECONDS)
            return daemon.call(f"turn/{method}", **params)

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
    if not (turn := arguments.turn or _turns().get("latest")):
        raise CallError(f"No turn has changed a file in {Path.cwd()}")
    # Only a path's folder is resolved, since a symlink is a file of its own in a turn.
    paths = [Path(os.path.abspath(each)) for each in arguments.paths]  # noqa: PTH100
    return {"turn": turn, "paths": [str(path.parent.resolve() / path.name) for path in paths]}


def _title(turn: dict[str, Any]) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(turn["ended"]))
    size = f"{turn['files']} file{'s' * (turn['files'] != 1)} +{turn['added']} -{turn['removed']}"
    facts = [f"unrecorded: {turn['problem']}" if "problem" in turn else size]
    facts += [f"{turn['unreviewed']} unreviewed"] * bool(turn["unreviewed"])
    facts += [f"{turn['unrecorded']} not recorded"] * bool(turn["unrecorded"])
    facts += ["interrupted"] * (turn["ending"] == "interrupted")
    return f"{turn['id']}  {when}  {turn['owner']}  {turn['prompt']}  ({', '.join(facts)})"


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


def _print_files(found: dict[str, Any]) -> None:
    say(_title(found["turn"]), "bold")
    width = _width(found["files"])
    for file in found["files"]:
        counts = f"+{file['added']} -{file['removed']}" if "added" in file else ""
        labels = ", ".join(file["labels"])
        line = f"  {file['status']:8}  {file['name']:{width}}  {counts:9}  {labels}"
        say(line.rstrip(), "yellow" if "uncertain" in file else None)
    for note in found["notes"]:
        say(f"  {note}", "yellow")


def _diff(arguments: argparse.Namespace) -> None:
    choice = _choice(arguments)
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
    say(_title(found["turn"]), "bold")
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
        found = _call("files", **choice)
        kept = _call("keep", **choice, version=found.get("printed", found["version"]))
        say(_title(kept["turn"]), "bold")
        say(f"{kept['summary']}.")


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
    say(_title(found["turn"]), "bold")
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
