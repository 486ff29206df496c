"""Puts changesets, and what was done to them, into the forms and words that reviewers show."""

import stat
from pathlib import Path

from protocol import turn as wire
from protocol.preview import OfTurn, ShownPreview
from protocol.scope import Scope
from server.changesets.changeset import Changeset
from server.changesets.texts import Texts
from server.review.preview import new_id
from server.review.text import to_lines
from server.turns.records import Change, Turn
from server.turns.store.folder_changes import FolderStep
from server.turns.undo.files import Step
from server.turns.undo.undoing import Undoing

_GATE = "reviewed at the gate"
_ACTIONS = {"merge": "restore, keeping later changes", "nothing": "undone already"}


def _files(count: int) -> str:
    return f"{count:,} file{'s' * (count != 1)}"


def summary(root: Path, turn: Turn) -> wire.TurnSummary:
    return wire.TurnSummary(
        id=turn.id,
        agent=turn.agent,
        owner=str(turn.shown_owner),
        workspace=str(root),
        prompt=turn.prompt,
        began=turn.began,
        ended=turn.ended,
        ending=turn.ending,
        problem=turn.problem,
        undoes=turn.undoes,
        files=len(turn.changes),
        unreviewed=len(turn.unreviewed),
        unrecorded=len(turn.unrecorded),
        added=sum(change.added or 0 for change in turn.changes),
        removed=sum(change.removed or 0 for change in turn.changes),
    )


def _remarks(change: Change) -> list[str]:
    before, after = change.before, change.after
    found = [f"renamed from {change.old_name}"] if change.old_name else []
    if after and after.is_link:
        found.append("symlink" if not before or before.is_link else "now a symlink")
    elif before and before.is_link:
        found.append("was a symlink")
    elif before and after and before.mode != after.mode:
        found.append(f"mode {stat.S_IMODE(before.mode):o} to {stat.S_IMODE(after.mode):o}")
    return found + ["binary"] * (change.added is None)


def _doubt(change: Change) -> list[str]:
    return [f"uncertain: {change.uncertain}"] if change.uncertain else []


def _question(uncertain: list[tuple[str, str | None]]) -> str | None:
    """Word the confirmation for files that are uncertain, given as names with reasons."""
    if not (uncertain := [(name, reason) for name, reason in uncertain if reason]):
        return None
    name, reason = uncertain[0]
    if more := len(uncertain) - 1:
        return f"{name} and {more:,} more may not be this agent's work. Undo those too?"
    return f"{name} may not be this agent's work: {reason}. Undo it?"


def _file(root: Path, change: Change) -> wire.TurnFile:
    review = [_GATE if change.review == "gate" else change.review] if change.review else []
    return wire.TurnFile(
        path=str(root / change.name),
        name=change.name,
        old_name=change.old_name,
        status=change.status,
        version=change.version,
        added=change.added,
        removed=change.removed,
        remarks=_remarks(change),
        uncertain=change.uncertain,
        review=change.review,
        labels=[*_remarks(change), *_doubt(change), *review],
        question=_question([(change.name, change.uncertain)]),
    )


def _folder_note(step: FolderStep) -> str:
    if step.before is None or step.after is None:
        return f"the folder {step.name} was {'made' if step.before is None else 'removed'}"
    return f"the folder {step.name} went from mode {step.before:o} to {step.after:o}"


def listing(part: Changeset, printed: str | None = None) -> wire.TurnFiles:
    root = part.workspace.root
    unrecorded = [f"{name} is not recorded: {why}" for name, why in part.unrecorded.items()]
    return wire.TurnFiles(
        scope=Scope(kind="turn", turn=part.turn.id),
        workspace=str(root),
        title=f"Turn {part.turn.id}",
        progress=f"{len(part.turn.unreviewed):,} unread",
        revision=part.version,
        unread=len(part.turn.unreviewed),
        comments=0,
        next=part.following(""),
        turn=summary(root, part.turn),
        files=[_file(root, change) for change in part.changes],
        notes=[*unrecorded, *map(_folder_note, part.folders)],
        version=part.version,
        printed=printed,
    )


def preview(changeset: Changeset, texts: Texts, place: int) -> ShownPreview:
    """Put one file into the form in which reviewers draw a diff."""
    change = texts.change
    warnings = [*_doubt(change), *_remarks(change), *texts.warnings]
    if change.review:
        warnings.append(_GATE if change.review == "gate" else f"{change.review} already")
    return ShownPreview(
        id=new_id(),
        path=str(changeset.workspace.root / change.name),
        display_path=change.name,
        status=change.status,
        agent=changeset.turn.agent,
        owner=str(changeset.turn.shown_owner),
        short_owner=changeset.turn.shown_owner.name,
        old=to_lines(texts.old.text),
        new=to_lines(texts.new.text),
        warnings=warnings,
        held=True,
        turn=OfTurn(
            scope=Scope(kind="turn", turn=changeset.turn.id),
            id=changeset.turn.id,
            name=change.name,
            version=change.version,
            place=place,
            count=len(changeset.changes),
            uncertain=change.uncertain,
            question=_question([(change.name, change.uncertain)]),
        ),
    )


def _row(step: Step | FolderStep) -> wire.UndoneFile:
    remark = step.remark if isinstance(step, Step) else None
    words = _ACTIONS.get(step.action, step.action) + f", but {remark}" * bool(remark)
    words += f" (uncertain: {step.uncertain})" * bool(step.uncertain)
    return wire.UndoneFile(
        name=step.name,
        action=step.action,
        problem=step.problem,
        uncertain=step.uncertain,
        remark=None if step.problem else remark,
        words=f"left alone: {step.problem}" if step.problem else words,
    )


def _rows(part: Changeset, undoing: Undoing) -> list[wire.UndoneFile]:
    problems = {name: f"it is not recorded: {why}" for name, why in part.unrecorded.items()}
    return list(map(_row, undoing.steps)) + [
        wire.UndoneFile(name=name, action="leave", problem=why, words=f"left alone: {why}")
        for name, why in problems.items()
    ]


def _due(rows: list[wire.UndoneFile]) -> list[wire.UndoneFile]:
    return [row for row in rows if row.action not in ("leave", "nothing")]


def _counted(rows: list[wire.UndoneFile]) -> str:
    folders = sum(row.name.endswith("/") for row in rows)
    counts = [_files(len(rows) - folders)] * (len(rows) > folders)
    return " and ".join(counts + [f"{folders:,} folder{'s' * (folders != 1)}"] * bool(folders))


def _left_out(rows: list[wire.UndoneFile]) -> str:
    left = sum(bool(row.problem) for row in rows)
    partly = sum(bool(row.remark) for row in rows)
    return f"; {left:,} left alone" * bool(left) + f"; {partly:,} not wholly" * bool(partly)


def planned(part: Changeset, undoing: Undoing) -> wire.Undone:
    rows = _rows(part, undoing)
    if not (due := _due(rows)):
        return wire.Undone(files=rows, summary=f"Nothing can be undone{_left_out(rows)}")
    return wire.Undone(
        files=rows,
        summary=f"{_counted(due)} can be undone{_left_out(rows)}",
        question=f"Undo {_counted(due)}?",
        uncertain_question=_question([(row.name, row.uncertain) for row in due]),
    )


def undone(part: Changeset, undoing: Undoing) -> wire.Undone:
    rows = _rows(part, undoing)
    done = f"Undid {_counted(_due(rows))}" if _due(rows) else "No file was changed"
    if undoing.record and not _due(rows):
        done = "The undo failed halfway"
    return wire.Undone(
        files=rows,
        summary=done + _left_out(rows),
        is_whole=not _left_out(rows),
        turn=undoing.record.id if undoing.record else None,
    )


def decided(
    decision: wire.DecideFile, undoing: Undoing | None, following: str | None
) -> wire.Undone:
    rows = list(map(_row, undoing.steps)) if undoing else []
    record = undoing.record if undoing else None
    if decision.action == "keep":
        done = f"{'Wrote your version of' if record else 'Kept'} {decision.name}"
    else:
        done = f"Undid {decision.name}" if record else f"{decision.name} was undone already"
    remarks = "".join(f", but {row.remark}" for row in rows if row.remark)
    return wire.Undone(
        files=rows,
        summary=done + remarks,
        is_whole=not remarks,
        turn=record.id if record else None,
        next=following,
    )


def kept(part: Changeset, undoing: Undoing | None) -> str:
    stands = sum(change.review != "undone" for change in part.changes)
    rows = list(map(_row, undoing.steps)) if undoing else []
    yours = f", with your version of {_counted(_due(rows))}" if _due(rows) else ""
    remarks = "".join(f"; for {row.name}, {row.remark}" for row in rows if row.remark)
    return f"Kept {_files(stands)}{yours}{remarks}"
