"""Lets each Neovim call `Changesets` as the page does, and tells it when they have changed."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from nvim_bridge.bridge import Bridge
from nvim_bridge.editor import Editor
from protocol import jsonrpc
from protocol import turn as wire
from protocol.base import Empty, Model
from protocol.editor import (
    Answer,
    Call,
    ChangesetNews,
    OpenedReview,
    OpenReview,
    SavedInReview,
    UndoForErrors,
)
from protocol.errors import CallError, TurnError
from protocol.scope import Scope
from server.changesets import methods
from server.changesets.changesets import Changesets
from server.review.files import resolve
from server.review.preview import Caller
from server.reviewers.neovim import new_errors
from server.system.rpc import Later, Methods, guard
from server.turns.records import Turn
from server.turns.store.workspace import Workspace

_LISTED_TURNS = 50
_SCOPES = "unreviewed, uncommitted, branch [REF], turn [ID] or from ID"


@dataclass
class _Reader:
    """What one Neovim knows of the changesets."""

    changesets: Changesets
    # Workspaces whose turns were announced to it or opened in it, even outside its folders.
    workspaces: set[Workspace] = field(default_factory=set)
    # The id of the last turn that was announced to it.
    announced: str | None = None
    # Whether a turn has ended since it was last sent news.
    has_turn_ended: bool = False
    # Its calls are answered in their order, so that no decision overtakes the work before it.
    order: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def look(self, folder: Path) -> wire.TurnList:
        """List the turns around and below a folder, with those that are still open."""
        archive = self.changesets.archive
        below = {each for root, each in archive.workspaces.items() if root.is_relative_to(folder)}
        around = filter(None, [archive.around(folder)])
        return await self.changesets.look({*self.workspaces, *below, *around})

    def news(self, folders: list[Path]) -> ChangesetNews:
        around = (each for f in folders for each in self.changesets.workspaces_around(f))
        workspaces = {*self.workspaces, *around}
        turns = self.changesets.listed(workspaces).turns
        news = ChangesetNews(
            unread=self.changesets.unread(workspace.root for workspace in workspaces),
            turns=[turn for turn in turns if turn.files or turn.unrecorded][:_LISTED_TURNS],
            has_turn_ended=self.has_turn_ended,
        )
        self.has_turn_ended = False
        return news


_methods = Methods[_Reader]()
methods.add_to(_methods, lambda reader: reader.changesets)


class NeovimChangesets:
    """Answers the `changeset/call` reports of every Neovim, and keeps each one's count current."""

    def __init__(self, changesets: Changesets, bridge: Bridge) -> None:
        self._changesets = changesets
        self._bridge = bridge
        self._readers: WeakKeyDictionary[Editor, _Reader] = WeakKeyDictionary()
        # The folders that each Neovim had when it was last sent news.
        self._folders: WeakKeyDictionary[Editor, list[Path]] = WeakKeyDictionary()

    def _reader(self, editor: Editor) -> _Reader:
        return self._readers.setdefault(editor, _Reader(self._changesets))

    def _send_news(self, editor: Editor) -> None:
        self._folders[editor] = editor.folders
        editor.bring_news(partial(self._reader(editor).news, editor.folders))

    def changed(self) -> None:
        """Say where saves must be reported, and that marks, comments or turns have changed."""
        roots = {str(workspace.root) for workspace, _ in self._changesets.archive.open_turns()}
        self._bridge.watch_saves(sorted(roots))
        for editor in self._bridge.editors.attached:
            self._send_news(editor)

    def editors_changed(self) -> None:
        for editor in self._bridge.editors.attached:
            if self._folders.get(editor) != editor.folders:
                self._send_news(editor)

    def ended(self, workspace: Workspace, turn: Turn, caller: Caller) -> None:
        # No hook has named what a script wrote, so its open buffers have yet to follow.
        for change in turn.changes:
            self._bridge.expect(workspace.root / change.name)
        if editor := self._bridge.reviewer_of(caller, workspace.root):
            reader = self._reader(editor)
            reader.workspaces.add(workspace)
            reader.announced = turn.id if turn.changes else reader.announced
        for editor in self._bridge.editors.attached:
            self._reader(editor).has_turn_ended = True
            self._send_news(editor)

    async def heard(self, editor: Editor, name: str, fields: dict[str, Any]) -> None:
        reader = self._reader(editor)
        call = jsonrpc.parse_params(Call, fields, name)

        async def result() -> Model:
            reply = await _methods.call(reader, call.method, call.params)
            return await reply.wait() if isinstance(reply, Later) else reply

        async def answer() -> None:
            async with reader.order:
                reply = await guard(result)
            if isinstance(reply, CallError):
                editor.answer(Answer(call=call.call, problem=str(reply)))
            else:
                editor.answer(Answer(call=call.call, result=reply.wire()))

        # A call may wait for a snapshot, which the editor's other reports must not.
        self._changesets.archive.spawn(answer())


async def _latest_turn(reader: _Reader, folder: Path) -> str:
    """Return the latest turn. One that began before the last that was announced is not that."""
    listed = await reader.look(folder)
    if not listed.latest:
        raise TurnError(listed.problem or f"no turn has changed a file in {folder}")
    turns = [turn for turn in listed.turns if turn.id in (listed.latest, reader.announced)]
    return max(turns, key=lambda turn: turn.began).id


async def _folder_with_unread(reader: _Reader, folder: Path) -> str:
    """Return the workspace of the latest turn that is unread, or else the folder itself."""
    listed = await reader.look(folder)
    return next((turn.workspace for turn in listed.turns if turn.unreviewed), str(folder))


async def _scope(reader: _Reader, ask: OpenReview) -> Scope:
    folder = resolve(ask.folder, None)
    match ask.words.split():
        case [] | ["unreviewed"]:
            return Scope(kind="unreviewed", folder=await _folder_with_unread(reader, folder))
        case ["uncommitted"]:
            return Scope(kind="uncommitted", folder=str(folder))
        case ["branch"]:
            return Scope(kind="branch", folder=str(folder))
        case ["branch", base]:
            return Scope(kind="branch", folder=str(folder), base=base)
        case ["turn"]:
            return Scope(kind="turn", turn=await _latest_turn(reader, folder))
        case ["turn", turn]:
            return Scope(kind="turn", turn=turn)
        case ["from", turn]:
            return Scope(kind="from", turn=turn)
    raise TurnError(f"a review takes one of: {_SCOPES}")


@_methods.add("review/open", OpenReview)
async def _open(reader: _Reader, ask: OpenReview) -> OpenedReview:
    """List a scope's files, and return with them the one at which the review resumes."""
    changesets = reader.changesets
    listing = await changesets.files(wire.AskFiles(scope=await _scope(reader, ask)))
    if listing.scope.turn:
        reader.workspaces.add(changesets.archive.find(listing.scope.turn)[0])
    if not listing.files:
        if listing.turn and listing.turn.problem:
            raise TurnError(f"the turn is not recorded: {listing.turn.problem}")
        if not listing.notes:
            raise TurnError(f"{listing.title}: there is nothing to read")
        return OpenedReview(listing=listing)
    first = min(listing.files, key=lambda file: bool(file.folded))
    file = wire.OneFile(scope=listing.scope, name=listing.next or first.name)
    return OpenedReview(listing=listing, shown=await changesets.shown(file))


@_methods.add("review/undo-for-errors", UndoForErrors)
async def _undo_for_errors(reader: _Reader, decision: UndoForErrors) -> wire.Undone:
    reason = new_errors.as_reason(decision.errors, decision.name)
    return await reader.changesets.decide(decision.model_copy(update={"reason": reason}))


@_methods.add("review/saved", SavedInReview)
async def _saved(reader: _Reader, save: SavedInReview) -> Empty:
    if save.after is not None:
        before = None if save.before is None else save.before.encode(errors="surrogateescape")
        after = save.after.encode(errors="surrogateescape")
        await reader.changesets.saved(Path(save.path), before, after)
    return Empty()
