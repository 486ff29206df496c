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
_REVIEWS = {"gate": "reviewed at the gate"}
_PLANS = {
    "restore": "restore",
    "merge": "restore, keeping later changes",
    "remove": "remove",
    "move back": "move back",
    "nothing": "undone already",
}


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
    return listed["turns"]


def _latest(turns: list[Any]) -> str | None:
    return next((turn["id"] for turn in turns if "undoes" not in turn), None)


def _choice(arguments: argparse.Namespace) -> dict[str, Any]:
    if not (turn := arguments.turn or _latest(_turns())):
        raise CallError(f"No turn has changed a file in {Path.cwd()}")
    # A symlink is a file of its own here.
    paths = [Path(os.path.abspath(each)) for each in arguments.paths]  # noqa: PTH100
    return {"turn": turn, "paths": [str(path.parent.resolve() / path.name) for path in paths]}


def _title(turn: dict[str, Any]) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(turn["ended"]))
    size = f"{turn['files']} file{'s' * (turn['files'] != 1)} +{turn['added']} -{turn['removed']}"
    marks = [f"unrecorded: {turn['problem']}" if "problem" in turn else size]
    marks += [f"{turn['unreviewed']} unreviewed"] * bool(turn["unreviewed"])
    marks += ["interrupted"] * (turn["ending"] == "interrupted")
    return f"{turn['id']}  {when}  {turn['agent']}  {turn['prompt']}  ({', '.join(marks)})"


def _marks(file: dict[str, Any]) -> list[str]:
    doubt = [f"uncertain: {file['uncertain']}"] if "uncertain" in file else []
    review = [_REVIEWS.get(file["review"], file["review"])] if "review" in file else []
    return [*file["remarks"], *doubt, *review]


def _list(arguments: argparse.Namespace) -> None:
    turns = [] if arguments.turn else _turns()
    chosen = arguments.turn or _latest(turns)
    found = _call("files", turn=chosen) if chosen else {"files": []}
    if arguments.json:
        print(json.dumps({**found, "turns": turns}, indent=2))
        return
    if not (chosen or turns):
        say(f"No turn has changed a file in {Path.cwd()}.")
    if chosen:
        say(_title(found["turn"]), "bold")
    width = min(max((len(file["name"]) for file in found["files"]), default=0), 50)
    for file in found["files"]:
        counts = f"+{file['added']} -{file['removed']}" if "added" in file else ""
        line = (
            f"  {file['status']:8}  {file['name']:{width}}  {counts:9}  {', '.join(_marks(file))}"
        )
        say(line.rstrip(), "yellow" if "uncertain" in file else None)
    others = [turn for turn in turns if turn["id"] != chosen]
    shown = others if arguments.all else others[:_LISTED_TURNS]
    if shown:
        say()
        say("Others, for --turn ID:", "bold")
    for turn in shown:
        say(f"  {_title(turn)}")
    if len(shown) < len(others):
        say(f"  and {len(others) - len(shown)} more, with --all", "dim")


def _diff(arguments: argparse.Namespace) -> None:
    choice, is_patch = _choice(arguments), not sys.stdout.isatty()
    patch, found = _call("patch", **choice, binary=is_patch)["patch"], _call("files", **choice)
    if is_patch:
        sys.stdout.buffer.write(patch.encode(errors="surrogateescape"))
        if any(each.startswith("mode ") for file in found["files"] for each in file["remarks"]):
            warn("A patch holds no permission but the executable bit; `turn list` has the others")
        return
    say(_title(found["turn"]), "bold")
    for file in found["files"]:
        if marks := _marks(file):
            say(f"{file['name']}: {', '.join(marks)}", "yellow")
    in_hunk = False
    for line in patch.split("\n")[:-1]:
        in_hunk = line.startswith("@@") or (in_hunk and not line.startswith("diff "))
        say(line, DIFF_COLOURS.get(line[:1]) if in_hunk else "bold")


def _keep(arguments: argparse.Namespace) -> None:
    if arguments.all and (arguments.paths or arguments.turn):
        raise CallError("--all takes no PATH and no --turn")
    every = (
        [{"turn": turn["id"]} for turn in _turns() if turn["unreviewed"]] if arguments.all else []
    )
    for choice in every if arguments.all else [_choice(arguments)]:
        say(_title(_call("keep", **choice)["turn"]))


def _show_plan(files: list[Any]) -> None:
    width = min(max((len(file["name"]) for file in files), default=0), 50)
    for file in files:
        what = f"left alone: {file['problem']}" if "problem" in file else _PLANS[file["action"]]
        if "uncertain" in file and "problem" not in file:
            what += f" (uncertain: {file['uncertain']})"
        is_plain = not {"problem", "uncertain"} & file.keys()
        say(f"  {file['name']:{width}}  {what}", None if is_plain else "yellow")


def _ask(choice: dict[str, Any]) -> tuple[list[Any], bool]:
    """Return the plan that was shown, and whether the uncertain files are confirmed."""
    files = _call("undo", **choice, dry_run=True, uncertain=True)["files"]
    _show_plan(files)
    due = [file for file in files if file["action"] not in ("leave", "nothing")]
    doubtful = [file["name"] for file in due if "uncertain" in file]
    if due and not confirm("Undo?"):
        raise CallError("Nothing was undone" + "; --yes does not ask" * (not sys.stdin.isatty()))
    more = f" and {len(doubtful) - 1} more" * (len(doubtful) > 1)
    question = f"{''.join(doubtful[:1])}{more} may not be this agent's work. Undo that too?"
    return files, bool(doubtful) and confirm(question)


def _undo(arguments: argparse.Namespace) -> int:
    choice = _choice(arguments)
    listed = _call("files", **choice)
    say(_title(listed["turn"]), "bold")
    if not arguments.yes:
        # By name, as the turn may grow while the question waits.
        choice["paths"] = [file["path"] for file in listed["files"]]
    planned, uncertain = ([], arguments.uncertain) if arguments.yes else _ask(choice)
    done = {"files": planned}
    if arguments.yes or any(file["action"] not in ("leave", "nothing") for file in planned):
        done = _call("undo", **choice, uncertain=uncertain, reason=arguments.reason)
    _show_plan([file for file in done["files"] if file not in planned])
    if "turn" in done:
        say(f"Undone. To take that back: code-preview turn undo --turn {done['turn']}")
    else:
        say("No file was changed.")
    left = [file for file in done["files"] if "problem" in file]
    if left:
        doubts = arguments.yes and not uncertain and any("uncertain" in file for file in left)
        remedy = "; --uncertain confirms the uncertain ones" * doubts
        warn(f"{len(left)} of {len(done['files'])} left alone{remedy}")
    return 1 if left else 0
