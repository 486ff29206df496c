"""Chooses the hunks that a request for staging means, and words the result."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from protocol import turn as wire
from protocol.errors import TurnError
from server.changesets.changeset import Changeset
from server.changesets.marks import Marks
from server.changesets.seen import Judged
from server.changesets.showing import counted
from server.changesets.staging import CHANGED_SINCE, Selection, Staged, Staging
from server.changesets.work import Works

_NAMED_FILES = 3
_CORRECTED = "{} is not staged: it has corrections that are not written. Keep it first"


def _is_within(path: Path, chosen: Sequence[str]) -> bool:
    return not chosen or any(path.is_relative_to(each) for each in chosen)


def _changed_by_turns(changeset: Changeset) -> set[str]:
    turns = changeset.workspace.history.turns
    return {name for turn in turns for change in turn.changes for name in change.names}


def chosen_to_stage(whole: Changeset, ask: wire.AskStage) -> Changeset:
    """Narrow a changeset to the asked paths.

    A file leaves what is unreviewed once it is kept, and can still be named for staging.
    """
    if whole.scope.kind != "unreviewed" or not ask.paths:
        return whole.chosen(ask.paths, ask.version)
    changed = [whole.root / name for name in _changed_by_turns(whole)]
    for path in ask.paths:
        if not any(each.is_relative_to(path) for each in changed):
            raise TurnError(f"No turn has changed {path}. The scope of what is uncommitted has it")
    listed = [
        str(whole.root / c.name)
        for c in whole.changes
        if _is_within(whole.root / c.name, ask.paths)
    ]
    return whole.chosen(listed, ask.version) if listed else replace(whole, changes=[])


def of_turns(changeset: Changeset, paths: Sequence[str]) -> set[str]:
    """Return the names among these paths that any turn has changed."""
    return {n for n in _changed_by_turns(changeset) if _is_within(changeset.root / n, paths)}


def _partly_read(judged: Judged) -> list[str]:
    """Name each hunk that was read, and has since been revised or joined by other changes."""
    hunks = zip(judged.progress.hunks, judged.progress.unread, strict=True)
    name = judged.texts.change.name
    return [
        f"line {hunk.new.start + 1} of {name} is not staged: {CHANGED_SINCE}"
        for hunk, unread in hunks
        if unread and unread != [hunk.new]
    ]


async def stage_read(
    parts: Sequence[Changeset], restored: Sequence[Judged], marks: Marks, works: Works
) -> wire.Done:
    """Stage every hunk that has been read. A file counts in the first part that has it.

    `restored` has files of the first part's workspace that an undo has left with no change.
    """
    staging = Staging(marks.seen)
    await staging.add(parts[0], [Selection(each, []) for each in restored])
    taken: set[str] = set()
    corrected: list[str] = []
    unread: list[str] = []
    begun_hunks: list[str] = []
    for part in parts:
        changes = [c for c in part.changes if taken.isdisjoint(c.names) and c.review != "undone"]
        taken.update(name for change in changes for name in change.names)
        corrected += [c.name for c, work in works.on(part.root, changes) if work.correction]
        changes = [change for change in changes if change.name not in corrected]
        unread += [change.name for change in changes if not change.review]
        begun = [c for c in changes if c.review or marks.seen.stamp(part.root, c)]
        async for judged in marks.judged_all(part, begun):
            begun_hunks += (words for each in judged for words in _partly_read(each))
            read = [Selection(each, each.read_hunks) for each in judged]
            await staging.add(part, [each for each in read if each.hunks or each.is_whole])
    staged = await staging.finish()
    staged.left_out += [*begun_hunks, *map(_CORRECTED.format, corrected)]
    more = len(unread) - _NAMED_FILES
    names = ", ".join(unread[:_NAMED_FILES]) + f" and {more:,} more" * (more > 0)
    return _worded(staged, f"; what is unread in {names} is left out" * bool(unread))


async def stage_hunks(
    whole: Changeset, decision: wire.DecideFile, marks: Marks, works: Works
) -> wire.Done:
    """Stage the hunks of one file that the person has just chosen, or all that it has now."""
    staging = Staging(marks.seen)
    # Dropping every hunk takes a file out of the changeset.
    for change in (c for c in whole.changes if c.name == decision.name and c.review != "undone"):
        if works.of(whole.root, change).correction:
            raise TurnError(_CORRECTED.format(change.name))
        judged = await marks.judged(whole, change)
        hunks = judged.read_hunks if decision.hunks is None else set(decision.hunks)
        await staging.add(whole, [Selection(judged, hunks)])
    return _worded(await staging.finish())


def _worded(staged: Staged, remark: str = "") -> wire.Done:
    hunks = f"{counted(staged.hunks, 'hunk')} in " * bool(staged.hunks)
    summary = f"Staged {hunks}{counted(staged.files, 'file')}"
    if not staged.files:
        summary = "Nothing was staged" if staged.left_out or remark else "Nothing is left to stage"
    return wire.Done(summary=summary + remark, left_out=staged.left_out)
