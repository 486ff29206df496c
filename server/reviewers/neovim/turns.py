"""Draws `Changesets` in the Neovims. Each Neovim has at most one of a turn's files on show."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from nvim_bridge.bridge import Bridge
from nvim_bridge.editor import Editor
from protocol import turn as wire
from protocol.base import Empty
from protocol.editor import (
    AskTurns,
    DecideShownFile,
    Ended,
    Ending,
    KeepWithShownFile,
    TurnListing,
)
from protocol.errors import CallError, TurnError
from protocol.preview import Notice, ShownPreview
from server.changesets.changesets import Changesets
from server.review.files import resolve
from server.review.preview import Caller
from server.reviewers.neovim import new_errors
from server.system.rpc import Methods
from server.turns.records import Turn
from server.turns.store.workspace import Workspace

_NAMED_FILES = 10


@dataclass
class _Shown:
    """The file that a Neovim has on show."""

    id: str
    file: wire.OneFile
    # A copy of its change as it was shown. Once that differs, the file is closed.
    change: object
    is_deciding: bool = False


class _Reading:
    """Where the person in one Neovim is in the turns."""

    def __init__(self, changesets: Changesets) -> None:
        self.changesets = changesets
        self.shown: _Shown | None = None
        # Workspaces whose turns were announced to this Neovim, even outside its folder.
        self.workspaces: set[Workspace] = set()

    def show(self, editor: Editor, preview: ShownPreview) -> None:
        """Show what `Changesets.shown` has just returned, with no await in between."""
        assert preview.turn
        file = wire.OneFile(turn=preview.turn.id, name=preview.turn.name)
        self.close(editor, self.shown, "left")
        self.shown = _Shown(preview.id, file, self.changesets.current(file))
        editor.show(preview.id, lambda: preview)

    def close(
        self, editor: Editor, shown: _Shown | None, ending: Ending, *, applied: bool = False
    ) -> None:
        if shown and shown is self.shown:
            editor.close(Ended(id=shown.id, ending=ending, applied=applied))
            self.shown = None

    def with_id(self, shown_id: str | None) -> _Shown | None:
        return self.shown if self.shown and self.shown.id == shown_id else None


@contextmanager
def _deciding(shown: _Shown | None) -> Iterator[None]:
    """Keep a file on show while the person's own decision changes it."""
    if shown:
        shown.is_deciding = True
    try:
        yield
    finally:
        if shown:
            shown.is_deciding = False


_Source = tuple[_Reading, Editor]
_reports = Methods[_Source]()


class NeovimTurns:
    """Answers the `turn/` reports of every Neovim, and keeps what each shows true."""

    def __init__(self, changesets: Changesets, bridge: Bridge) -> None:
        self._changesets = changesets
        self._bridge = bridge
        self._readings: WeakKeyDictionary[Editor, _Reading] = WeakKeyDictionary()

    def _reading(self, editor: Editor) -> _Reading:
        return self._readings.setdefault(editor, _Reading(self._changesets))

    def changed(self) -> None:
        """Say where saves must be reported, and close files that changed or were decided."""
        roots = {str(workspace.root) for workspace, _ in self._changesets.archive.open_turns()}
        self._bridge.watch_saves(sorted(roots))
        for editor, reading in self._readings.items():
            shown = reading.shown
            if (
                shown
                and not shown.is_deciding
                and shown.change != self._changesets.current(shown.file)
            ):
                reading.close(editor, shown, "left")

    def ended(self, workspace: Workspace, turn: Turn, caller: Caller) -> None:
        # No hook has named what a script wrote, so its open buffers have yet to follow.
        for change in turn.changes:
            self._bridge.expect(workspace.root / change.name)
        if editor := self._bridge.reviewer_of(caller, workspace.root):
            self._reading(editor).workspaces.add(workspace)

    async def heard(self, editor: Editor, name: str, fields: dict[str, Any]) -> None:
        async def handle() -> None:
            try:
                await _reports.call((self._reading(editor), editor), name, fields)
            except (CallError, OSError) as error:
                editor.tell(Notice(text=str(error), id=fields.get("id")))

        # These may wait for a snapshot, which the editor's other reports must not.
        self._changesets.archive.spawn(handle())


async def _listing(reading: _Reading, ask: AskTurns) -> TurnListing:
    changesets = reading.changesets
    archive = changesets.archive
    folder = resolve(ask.folder, None)
    if ask.turn:
        listed = changesets.listed([archive.find(ask.turn)[0]])
    else:
        below = {each for root, each in archive.workspaces.items() if root.is_relative_to(folder)}
        around = filter(None, [archive.around(folder)])
        listed = await changesets.look({*reading.workspaces, *below, *around})
    if not (chosen := ask.turn or listed.latest):
        raise TurnError(listed.problem or f"no turn has changed a file in {folder}")
    files = await changesets.files(wire.AskFiles(turn=chosen))
    return TurnListing(request=ask.request, turns=listed.turns, chosen=files)


@_reports.add("turn/list", AskTurns)
async def _list(source: _Source, ask: AskTurns) -> Empty:
    reading, editor = source
    try:
        if ask.undo:
            listing = TurnListing(request=ask.request, plan=await reading.changesets.undo(ask.undo))
        else:
            listing = await _listing(reading, ask)
    except (CallError, OSError) as error:
        listing = TurnListing(request=ask.request, problem=str(error))
    editor.list_turns(listing)
    return Empty()


@_reports.add("turn/open", wire.OneFile)
async def _open(source: _Source, file: wire.OneFile) -> Empty:
    reading, editor = source
    reading.show(editor, await reading.changesets.shown(file))
    return Empty()


@_reports.add("turn/decide", DecideShownFile)
async def _decide(source: _Source, decision: DecideShownFile) -> Empty:
    reading, editor = source
    shown = reading.with_id(decision.id)
    if decision.action == "leave" or not shown:
        reading.close(editor, shown, "left", applied=decision.text is None)
        # Comments count also if the file was closed under the person.
        if decision.comments:
            await reading.changesets.decide(decision.model_copy(update={"action": "leave"}))
        return Empty()
    if decision.errors:
        reason = new_errors.as_reason(decision.errors, decision.name)
        decision = decision.model_copy(update={"reason": reason})
    with _deciding(shown):
        result = await reading.changesets.decide(decision)
        following = None
        try:
            if result.next:
                file = wire.OneFile(turn=decision.turn, name=result.next)
                following = await reading.changesets.shown(file)
        except TurnError as error:
            # The decision stands, so this is no refusal of it.
            editor.tell(Notice(text=str(error)))
    # Both go in one message, so that the cursor moves straight from this file to the next.
    reading.close(
        editor, shown, "accepted" if decision.action == "keep" else "rejected", applied=True
    )
    if following:
        reading.show(editor, following)
    rest = "" if result.next else f"; turn {decision.turn} is reviewed"
    editor.tell(Notice(text=result.summary + rest, warning=not result.is_whole))
    return Empty()


@_reports.add("turn/keep", KeepWithShownFile)
async def _keep(source: _Source, ask: KeepWithShownFile) -> Empty:
    reading, editor = source
    with _deciding(shown := reading.with_id(ask.id)):
        kept = await reading.changesets.keep(ask)
    reading.close(editor, shown, "accepted", applied=True)
    editor.tell(Notice(text=kept.summary, warning=False))
    return Empty()


@_reports.add("turn/undo", wire.AskUndo)
async def _undo(source: _Source, ask: wire.AskUndo) -> Empty:
    reading, editor = source
    undone = await reading.changesets.undo(ask)
    left_out = [file for file in undone.files if file.problem or file.remark]
    for file in left_out[:_NAMED_FILES]:
        editor.tell(Notice(text=f"{file.name}: {file.words}"))
    text = undone.summary + ", see :messages" * bool(left_out)
    if undone.turn:
        text += f"; :CodePreview turn {undone.turn} can take that back"
    editor.tell(Notice(text=text, warning=not undone.is_whole))
    return Empty()
