"""Gets stored comments to the right conversation.

A comment is for the conversation that wrote its lines. It goes with that conversation's next
prompt, under the name and line numbers that its file has by then, and is forgotten once delivered.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from pathlib import Path

from protocol.errors import CallError
from protocol.preview import Comment
from protocol.turn import Done
from server.changesets.changeset import Changeset
from server.changesets.work import Addressee, StoredComment, Work, Works
from server.review import wording
from server.review.files import decode, read_original
from server.review.text import to_lines
from server.turns.archive import Archive
from server.turns.model_notes import StoredNote
from server.turns.recording.open_turns import is_gone
from server.turns.records import Change, ConversationId, Entry

_PROMPT = "Please address my review comments."
# This many of the turns that changed a file are searched for a comment's lines.
_SEARCHED_TURNS = 10
# Types a prompt into a conversation's session and returns that session's name, or raises CallError.
Prompter = Callable[[ConversationId, str], Awaitable[str]]


async def addressee(changeset: Changeset, change: Change, comment: Comment) -> Addressee | None:
    """Find who wrote a comment's lines, or else changed its file last, or else worked here last."""
    turns = [turn for turn in changeset.workspace.history.turns if not turn.undoes]
    parts = [part for part in changeset.parts.get(change.name, []) if not part[0].undoes] or [
        (turn, each) for turn in turns for each in turn.changes if {*each.names} & {*change.names}
    ]
    parts = parts[::-1][:_SEARCHED_TURNS]

    async def count(side: Entry | None) -> int:
        data = await changeset.workspace.objects.get(side) if side else b""
        return to_lines((await asyncio.to_thread(decode, data))[0]).count(comment.quote)

    if len({turn.session for turn, _ in parts}) > 1:
        for turn, part in parts:
            if await count(part.before) != await count(part.after):
                return Addressee(turn.session, turn.pid)
    latest = parts[0][0] if parts else next(reversed(turns), None)
    return Addressee(latest.session, latest.pid) if latest else None


def _is_for(stored: StoredComment, root: Path, name: ConversationId, folder: Path | None) -> bool:
    """A conversation inherits the comments for an agent of its kind that has exited there."""
    is_there = bool(folder and folder.is_relative_to(root))
    if not (to := stored.addressee):
        return is_there
    return to.conversation == name or (
        is_there and to.conversation[0] == name[0] and is_gone(to.pid)
    )


def _worded(work: Work, stored: StoredComment) -> str:
    comment = stored.comment
    try:
        lines = to_lines(read_original(str(work.path), None).text)
    except CallError:
        # The comment still has the numbers and the quote of the text that it was made on.
        lines = ""
    moved = stored.on(lines) if comment.quote in lines else comment
    return wording.comment(moved, work.name, "", work.path, *map(Path, work.former_names))


class Comments:
    """Hands comments to the hooks, and prompts sessions so that theirs go at once."""

    def __init__(self, archive: Archive, works: Works, changed: Callable[[], None]) -> None:
        self._archive = archive
        self._works = works
        self._changed = changed
        self.prompter: Prompter | None = None

    async def notes(self, name: ConversationId, folder: Path | None) -> list[StoredNote]:
        """Return the comments that wait for a conversation, which works in this folder."""
        due = [
            (work, stored)
            for work in self._works
            for stored in work.comments
            if _is_for(stored, Path(work.root), name, folder)
        ]
        for root in {Path(work.root) for work, _ in due}:
            turns = (turn for workspace, turn in self._archive.turns() if workspace.root == root)
            await self._works.follow_renames(root, (c for turn in turns for c in turn.changes))
        return await asyncio.to_thread(list, self._notes(due, folder)) if due else []

    def _notes(
        self, due: list[tuple[Work, StoredComment]], folder: Path | None
    ) -> Iterator[StoredNote]:
        for work, stored in due:
            place = "" if folder == Path(work.root) else f"(Paths start at {work.root}.) "
            text = (place + _worded(work, stored)).encode(errors="replace").decode()
            comment = stored.comment
            yield StoredNote(
                (comment.id or "", comment.text), text, partial(self._sent, work, comment)
            )

    def _sent(self, work: Work, comment: Comment) -> None:
        self._works.deliver(work, comment)
        self._archive.spawn(self._works.save(work))
        self._changed()

    async def send(self, root: Path) -> Done:
        """Prompt each session for which comments wait in this workspace. Its hook carries them."""
        waiting = [c.addressee for w in self._works if w.root == str(root) for c in w.comments]
        if not waiting:
            return Done(summary="No comment waits to be sent")
        names = [to.conversation if to else None for to in waiting]
        sent = []
        left_out = []
        for name in dict.fromkeys(names):
            count = f"{names.count(name):,} comment{'s' * (names.count(name) != 1)}"
            try:
                if not (name and self.prompter):
                    raise CallError("no agent has worked here yet")
                sent.append(f"{count} to {await self.prompter(name, _PROMPT)}")
            except CallError as error:
                left_out.append(f"{count} will go with the next prompt, as {error}")
        summary = f"Sending {', '.join(sent)}" if sent else "Nothing was sent now"
        return Done(summary=summary, left_out=left_out)
