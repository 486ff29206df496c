"""Takes the work that a reviewer hands in with a decision, and stores it before all else."""

from pathlib import PurePosixPath

from protocol.errors import TurnError
from protocol.turn import FileWork
from server.changesets import comments
from server.changesets.changeset import Changeset
from server.changesets.marks import Marks
from server.changesets.readings import digests
from server.changesets.texts import Texts
from server.changesets.work import Correction, Work, Works
from server.review.comments import on_agents_text
from server.review.text import to_lines
from server.turns.records import Change


def check_version(part: Changeset, given: FileWork) -> Change:
    """Return the file that the person worked on, unless it has changed since it was shown."""
    change = part.named(given.name)
    if given.version not in (None, change.version):
        raise TurnError(f"{change.name} has changed since it was shown. Open it again")
    return change


async def _shown(
    changeset: Changeset, marks: Marks, given: FileWork
) -> tuple[Change, Texts | None]:
    """Return the file, and the version that was worked on if that can still be found."""
    change = next((each for each in changeset.changes if each.name == given.name), None)
    if change and given.version in (None, change.version):
        return change, await marks.texts(changeset, change)
    path = PurePosixPath(given.name)
    if path.is_absolute() or ".." in path.parts or not path.name:
        raise TurnError(f"{changeset.subject} did not change {given.name}")
    return change or Change(given.name, None, None), marks.shown_as(given.name, given.version)


async def store(
    changeset: Changeset, marks: Marks, works: Works, given: FileWork, action: str
) -> None:
    """Store a file's comments and correction, even if the file has changed since it was shown.

    Only with "leave" does no text mean that there is no correction. An "undo" discards the text, so
    its comments get the line numbers of the agent's.
    """
    is_undo = action == "undo"
    change, texts = await _shown(changeset, marks, given)
    addressees = [await comments.addressee(changeset, change, each) for each in given.comments]
    shown = texts.new_lines if texts else None
    text = None if given.text is None else to_lines(given.text)
    if is_undo and text is not None and shown is not None:
        given = given.model_copy(update={"comments": on_agents_text(given.comments, text, shown)})
        text = None
    work = works.of(changeset.root, change)
    works.add_comments(work, given, digests((shown if text is None else text) or ""), addressees)
    try:
        if (action == "leave" or text is not None) and not is_undo:
            _correct(works, work, texts, text, given.shown_id or "")
    finally:
        await works.save(work)


def _correct(
    works: Works, work: Work, texts: Texts | None, text: str | None, shown_id: str
) -> None:
    """Replace a file's correction. One that does not fit the shown version is set aside first."""
    shown = texts.new_lines if texts else None
    if texts and text not in (None, shown, texts.old_lines):
        texts.check_editable()
    stored = work.correction.on(shown) if work.correction and shown is not None else None
    wanted = text
    if work.correction and stored is None:
        works.set_aside(work)
    elif stored is not None and shown is not None and shown_id:
        had = work.reviewers_texts.get(shown_id, shown)
        wanted = _merged(work.name, stored, had, shown if text is None else text)
    if shown_id:
        work.note_reviewers_text(shown_id, text)
    work.correction = None if wanted is None or wanted == shown else Correction(shown, wanted)


def _merged(name: str, stored: str, had: str, text: str) -> str:
    """Add a reviewer's latest edits to the stored text, which another may have changed."""
    if stored in (had, text):
        return text
    if (merged := Correction(had, text).on(stored)) is None:
        raise TurnError(f"These lines of {name} were corrected elsewhere meanwhile. Open it again")
    return merged
