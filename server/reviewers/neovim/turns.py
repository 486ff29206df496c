"""Joins the Neovims to the turns. Each Neovim has at most one file of a turn on show."""

from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

from nvim_bridge.bridge import Bridge
from nvim_bridge.editor import Editor
from protocol import turn as wire
from protocol.base import Empty
from protocol.editor import AskTurns, DecideShownFile, Ended, Ending, Notice, TurnListing
from protocol.errors import CallError, TurnError
from protocol.preview import ShownPreview
from server.changesets.reviews import Reviews
from server.review.files import resolve
from server.review.preview import Caller
from server.system.rpc import Methods
from server.turns.records import Change, Turn
from server.turns.workspace import Workspace

_FOLLOWED_FILES = 200
_ENDINGS: dict[str, Ending] = {"keep": "accepted", "undo": "rejected", "leave": "left"}


def _files(count: int) -> str:
    return f"{count:,} file{'s' * (count != 1)}"


@dataclass
class _Shown:
    id: str
    turn: str
    # As it was then.
    change: Change
    is_deciding: bool = False


class _Reviewer:
    def __init__(self, reviews: Reviews) -> None:
        self.reviews = reviews
        self.shown: _Shown | None = None
        # Those of whose turns it was told, wherever they are.
        self.workspaces: set[Workspace] = set()

    def show(self, editor: Editor, preview: ShownPreview) -> None:
        assert preview.turn
        turn = self.reviews.archive.find(preview.turn.id)[1]
        self.close(editor, "left")
        self.shown = _Shown(preview.id, turn.id, replace(turn.changes[preview.turn.place - 1]))
        editor.show(preview.id, lambda: preview)

    def close(self, editor: Editor, ending: Ending, *, applied: bool = False) -> None:
        if self.shown:
            editor.close(Ended(id=self.shown.id, ending=ending, applied=applied))
            self.shown = None


_Source = tuple[_Reviewer, Editor]
_reports = Methods[_Source]()


class NeovimTurns:
    def __init__(self, reviews: Reviews, bridge: Bridge) -> None:
        self._reviews, self._bridge = reviews, bridge
        self._reviewers: WeakKeyDictionary[Editor, _Reviewer] = WeakKeyDictionary()

    def _reviewer(self, editor: Editor) -> _Reviewer:
        return self._reviewers.setdefault(editor, _Reviewer(self._reviews))

    def changed(self) -> None:
        roots = {str(workspace.root) for workspace, _ in self._reviews.archive.open_turns()}
        self._bridge.watch_saves(sorted(roots))
        for editor, reviewer in self._reviewers.items():
            if (shown := reviewer.shown) and not shown.is_deciding:
                found = self._reviews.archive.get(shown.turn)
                if not found or shown.change not in found[1].changes:
                    reviewer.close(editor, "left")

    def ended(self, workspace: Workspace, turn: Turn, caller: Caller) -> None:
        # No hook has named what a script wrote, so its open buffers have yet to follow.
        for change in turn.changes[:_FOLLOWED_FILES]:
            self._bridge.expect(workspace.root / change.name)
        if editor := self._bridge.reviewer_of(caller, workspace.root):
            self._reviewer(editor).workspaces.add(workspace)

    async def heard(self, editor: Editor, name: str, fields: dict[str, Any]) -> None:
        async def handle() -> None:
            try:
                await _reports.call((self._reviewer(editor), editor), name, fields)
            except (CallError, OSError) as error:
                editor.tell(Notice(text=str(error), id=fields.get("id")))

        # These may wait for a snapshot, which the editor's other reports must not.
        self._reviews.archive.spawn(handle())


async def _listing(reviewer: _Reviewer, ask: AskTurns) -> TurnListing:
    reviews, folder = reviewer.reviews, resolve(ask.folder, None)
    if ask.turn:
        listed = reviews.listed([reviews.archive.find(ask.turn)[0]])
    else:
        below = {w for root, w in reviews.archive.workspaces.items() if root.is_relative_to(folder)}
        around = filter(None, [reviews.archive.around(folder)])
        listed = await reviews.look({*reviewer.workspaces, *below, *around})
    if not (chosen := ask.turn or next((t.id for t in listed.turns if not t.undoes), None)):
        raise TurnError(listed.problem or f"no turn has changed a file in {folder}")
    files = reviews.files(wire.TurnChoice(turn=chosen))
    return TurnListing(turns=listed.turns, turn=files.turn, files=files.files)


@_reports.add("turn/list", AskTurns)
async def _list(source: _Source, ask: AskTurns) -> Empty:
    reviewer, editor = source
    try:
        editor.list_turns(await _listing(reviewer, ask))
    except CallError as error:
        editor.list_turns(TurnListing(turns=[], problem=str(error)))
    return Empty()


@_reports.add("turn/open", wire.OneFile)
async def _open(source: _Source, file: wire.OneFile) -> Empty:
    reviewer, editor = source
    reviewer.show(editor, await reviewer.reviews.shown(file))
    return Empty()


@_reports.add("turn/decide", DecideShownFile)
async def _decide(source: _Source, decision: DecideShownFile) -> Empty:
    reviewer, editor = source
    shown = reviewer.shown if reviewer.shown and reviewer.shown.id == decision.id else None
    if decision.action == "leave" or not shown:
        if shown:
            reviewer.close(editor, "left", applied=decision.text is None)
        # Comments count also if the file was closed under the person.
        if decision.comments:
            await reviewer.reviews.decide(decision.model_copy(update={"action": "leave"}))
        return Empty()
    shown.is_deciding = True
    try:
        await reviewer.reviews.decide(decision)
    finally:
        shown.is_deciding = False
    turn = reviewer.reviews.archive.find(decision.turn)[1]
    # Those below it in the list come first.
    waiting = sorted(turn.unreviewed, key=lambda change: change.name < decision.name)
    following = wire.OneFile(turn=turn.id, name=waiting[0].name) if waiting else None
    preview = following and await reviewer.reviews.shown(following)
    # In one message, so that the cursor goes straight from this file to the next.
    reviewer.close(editor, _ENDINGS[decision.action], applied=True)
    if preview:
        reviewer.show(editor, preview)
    else:
        editor.tell(Notice(text=f"turn {turn.id} is reviewed", warning=False))
    return Empty()


@_reports.add("turn/keep", wire.TurnChoice)
async def _keep(source: _Source, choice: wire.TurnChoice) -> Empty:
    reviewer, editor = source
    await reviewer.reviews.keep(choice)
    editor.tell(Notice(text=f"turn {choice.turn} is reviewed", warning=False))
    return Empty()


@_reports.add("turn/undo", wire.AskUndo)
async def _undo(source: _Source, ask: wire.AskUndo) -> Empty:
    reviewer, editor = source
    undone = await reviewer.reviews.undo(ask)
    left = [file for file in undone.files if file.problem]
    count = sum(file.action not in ("leave", "nothing") for file in undone.files)
    for file in left[:10]:
        editor.tell(Notice(text=f"{file.name} was left alone: {file.problem}"))
    text = f"undid {_files(count)}"
    if left:
        text += f"; {_files(len(left))} left alone, see :messages"
    elif undone.turn:
        text += f"; :CodePreview turn {undone.turn} can take that back"
    editor.tell(Notice(text=text, warning=bool(left)))
    return Empty()
