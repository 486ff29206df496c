"""Puts changesets, and what was done to them, into the forms and words that reviewers show."""

import stat
from pathlib import Path

from protocol import turn as wire
from protocol.preview import OfChangeset, ShownPreview
from protocol.scope import Hunk, Lines
from server.changesets.changeset import Changeset
from server.changesets.seen import Judged
from server.changesets.work import Work, Works
from server.review.preview import new_id
from server.turns.records import Change, Turn
from server.turns.store.folder_changes import FolderStep
from server.turns.undo.files import Step
from server.turns.undo.undoing import Undoing

_GATE = "reviewed at the gate"
_ACTIONS = {"merge": "restore, keeping later changes", "nothing": "undone already"}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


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


def row(
    root: Path,
    change: Change,
    folded: str | None,
    comments: int,
    is_corrected: bool,
    is_staged: bool,
) -> wire.ListedFile:
    remarks = _remarks(change)
    review = _GATE if change.review == "gate" else change.review
    review = "staged" if is_staged else review
    work = [comments and counted(comments, "comment"), is_corrected and "corrected, not yet kept"]
    return wire.ListedFile(
        path=f"{root}/{change.name}",
        name=change.name,
        old_name=change.old_name,
        status=change.status,
        version=change.version,
        added=change.added,
        removed=change.removed,
        remarks=remarks,
        uncertain=change.uncertain,
        review=change.review,
        folded=folded,
        comments=comments,
        is_corrected=is_corrected,
        labels=[each for each in (*remarks, *_doubt(change), folded, review, *work) if each],
        question=_question([(change.name, change.uncertain)]),
    )


def _folder_note(step: FolderStep) -> str:
    if step.before is None or step.after is None:
        return f"the folder {step.name} was {'made' if step.before is None else 'removed'}"
    return f"the folder {step.name} went from mode {step.before:o} to {step.after:o}"


def notes(part: Changeset) -> list[str]:
    unrecorded = [f"{name} is not recorded: {why}" for name, why in part.unrecorded.items()]
    nested = part.comparison.notes if part.comparison else []
    return [*unrecorded, *map(_folder_note, part.folders), *nested]


def title(changeset: Changeset) -> str:
    scope = changeset.scope
    titles = {
        "unreviewed": "Unreviewed",
        "turn": f"Turn {scope.turn}",
        "from": f"Turns from {scope.turn} on",
        "uncommitted": "Uncommitted",
        "branch": f"Branch since {scope.base}",
    }
    return titles[scope.kind]


def progress(changeset: Changeset) -> str:
    if not (count := len(changeset.changes)):
        return "no files"
    unread = [change.name for change in changeset.changes if not change.review]
    folded = sum(name in changeset.folded for name in unread)
    read = f"{count - len(unread):,} of {counted(count, 'file')} read"
    return read + f", {folded:,} folded away" * bool(folded)


def _lines(span: range) -> Lines:
    return Lines(line=span.start + 1, count=len(span))


def preview(changeset: Changeset, judged: Judged, work: Work, works: Works) -> ShownPreview:
    """Put one file into the form in which reviewers draw a diff. This blocks."""
    texts = judged.texts
    change = texts.change
    warnings = [*_doubt(change), *_remarks(change), *texts.warnings]
    if change.review:
        warnings.append(_GATE if change.review == "gate" else f"{change.review} already")
    text = work.correction.on(texts.new_lines) if work.correction else None
    if work.correction and text is None:
        warnings.append(works.set_aside(work))
    turn = next((turn for turn, _ in reversed(changeset.parts.get(change.name, []))), None)
    hunks = zip(judged.progress.hunks, judged.progress.unread, strict=True)
    return ShownPreview(
        id=new_id(),
        path=str(changeset.root / change.name),
        display_path=change.name,
        status=change.status,
        agent=turn.agent if turn else title(changeset),
        owner=str(turn.shown_owner) if turn else title(changeset),
        short_owner=turn.shown_owner.name if turn else title(changeset),
        old=texts.old_lines,
        new=texts.new_lines,
        warnings=warnings,
        held=True,
        turn=OfChangeset(
            scope=changeset.scope,
            id=turn.id if turn else None,
            name=change.name,
            version=change.version,
            place=[each.name for each in changeset.changes].index(change.name) + 1,
            count=len(changeset.changes),
            uncertain=change.uncertain,
            question=_question([(change.name, change.uncertain)]),
            hunks=[
                Hunk(old=_lines(hunk.old), new=_lines(hunk.new), unread=list(map(_lines, unread)))
                for hunk, unread in hunks
            ],
            text=text,
            comments=[c.on(texts.new_lines if text is None else text) for c in work.comments],
            folded=changeset.folded.get(change.name),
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
    counts = [counted(len(rows) - folders, "file")] * (len(rows) > folders)
    return " and ".join(counts + [counted(folders, "folder")] * bool(folders))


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


def undone(part: Changeset, undoing: Undoing, set_aside: list[str]) -> wire.Undone:
    rows = _rows(part, undoing)
    done = f"Undid {_counted(_due(rows))}" if _due(rows) else "No file was changed"
    if undoing.record and not _due(rows):
        done = "The undo failed halfway"
    return wire.Undone(
        files=rows,
        summary="; ".join([done + _left_out(rows), *set_aside]),
        is_whole=not (_left_out(rows) or set_aside),
        turn=undoing.record.id if undoing.record else None,
    )


def decided(decision: wire.DecideFile, undoing: Undoing | None) -> wire.Undone:
    rows = list(map(_row, undoing.steps)) if undoing else []
    record = undoing.record if undoing else None
    if decision.action != "undo":
        done = f"{'Wrote your version of' if record else 'Kept'} {decision.name}"
    else:
        done = f"Undid {decision.name}" if record else f"{decision.name} was undone already"
    remarks = "".join(f", but {row.remark}" for row in rows if row.remark)
    return wire.Undone(
        files=rows,
        summary=done + remarks,
        is_whole=not remarks,
        turn=record.id if record else None,
    )


def kept(part: Changeset, undoing: Undoing | None) -> str:
    stands = sum(change.review != "undone" for change in part.changes)
    rows = list(map(_row, undoing.steps)) if undoing else []
    yours = f", with your version of {_counted(_due(rows))}" if _due(rows) else ""
    remarks = "".join(f"; for {row.name}, {row.remark}" for row in rows if row.remark)
    return f"Kept {counted(stands, 'file')}{yours}{remarks}"
