"""The user's Neovims as one reviewer and one editor."""

from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import structlog

from nvim_bridge.attach import dotted
from nvim_bridge.bridge import Bridge, Offer
from nvim_bridge.editor import Editor
from protocol import control
from protocol.base import Model
from protocol.editor import FocusedTerminal, SessionListing
from protocol.errors import EditorError
from protocol.preview import Notice, ShownEnding
from server.review.preview import Caller, Preview
from server.review.request import Request
from server.review.reviewer import Reviewer, TextEditor
from server.reviewers.neovim import reports
from server.reviewers.neovim.changesets import NeovimChangesets
from server.reviewers.services import Services
from server.system import paths

log = structlog.get_logger()


def _summary(editor: Editor) -> control.EditorSummary:
    return control.EditorSummary(
        address=editor.address,
        pid=editor.pid,
        version=dotted(editor.connection.version),
        folder=editor.own_folders[0],
        has_ui=editor.has_ui,
    )


class NeovimReviewer(Reviewer, TextEditor):
    """Gives each preview to one Neovim, which then also hears what becomes of it."""

    def __init__(self, services: Services) -> None:
        self._services = services
        bridge = self._bridge = Bridge(paths.state_folder() / "editors")
        bridge.editors.objection = self._objection
        # The Neovim that had each closed preview, for as long as further endings can come.
        self._had: WeakKeyDictionary[Preview, Editor] = WeakKeyDictionary()
        changesets = NeovimChangesets(services.turns, bridge)
        handle = partial(reports.handle, services, bridge)
        bridge.on_report = {"": handle, "changeset/call": changesets.heard}
        bridge.on_change += [self._follow_folders, services.reviewers.changed]
        bridge.on_change.append(changesets.editors_changed)
        for source in (bridge, services.rests, services.waits):
            source.on_change.append(self._tell_of_all_projects)
        services.changes.on_change.append(bridge.indicate)
        services.sessions.on_change.append(self._list_sessions)
        services.turns.on_change.append(changesets.changed)
        services.recorder.on_end.append(changesets.ended)

    async def run(self) -> None:
        self._list_sessions()
        await self._bridge.run()

    async def flush(self) -> None:
        await self._bridge.flush()

    async def look_again(self) -> None:
        await self._bridge.editors.look_again()

    def is_present(self, caller: Caller, path: Path | None) -> bool:
        return self._bridge.reviewer_of(caller, path) is not None

    async def would_show(self, caller: Caller, paths: Sequence[Path]) -> bool:
        editor = self._bridge.reviewer_of(caller, paths[0])
        return editor is not None and await editor.wants(list(paths))

    def has(self, item: Preview | Request) -> bool:
        return self._bridge.editor_with(item.id) is not None

    async def is_looking(self, item: Preview | Request) -> bool:
        editor = self._bridge.editor_with(item.id)
        try:
            return bool(editor and editor.has_ui and await editor.ask("looking", id=item.id))
        except EditorError as error:
            log.info("cannot tell whether a preview is in view", id=item.id, cause=str(error))
            return False

    async def sees_terminal(self, caller: Caller) -> bool:
        editor = self._bridge.reviewer_of(caller, caller.folder)
        try:
            said = await editor.ask("terminal") if editor else None
        except EditorError as error:
            log.debug("cannot tell whether a terminal is in view", cause=str(error))
            return False
        terminal = FocusedTerminal.model_validate(said or {})
        if terminal.session:
            return terminal.session == self._services.sessions.name_of(caller)
        return terminal.pid is not None and terminal.pid == caller.leader

    async def has_focus(self, caller: Caller) -> bool:
        editor = self._bridge.reviewer_of(caller, caller.folder)
        try:
            return bool(editor and editor.has_ui and await editor.ask("focused"))
        except EditorError:
            # It is at a prompt or in a command, which the person has probably begun.
            return True

    def request_opened(self, request: Request) -> None:
        self._bridge.offer(Offer(request.id, request.caller.folder, request.caller, request.shown))

    def request_ended(self, request: Request, ending: ShownEnding) -> None:
        assert request.outcome
        applied = ending.where == reports.NAME
        if editor := self._bridge.retract(request.id, request.outcome.ending, applied=applied):
            editor.announce(ending)

    def opened(self, preview: Preview) -> None:
        self._bridge.offer(Offer(preview.id, preview.path, preview.caller, preview.shown))

    def explained(self, preview: Preview) -> None:
        if editor := self._bridge.editor_with(preview.id):
            editor.explain(preview.id, preview.explanation.passages)

    def ended(self, preview: Preview, ending: ShownEnding) -> None:
        assert preview.outcome
        applied = ending.where == reports.NAME
        editor = self._bridge.retract(preview.id, preview.outcome.ending, applied=applied)
        if editor := editor or self._had.get(preview):
            self._had[preview] = editor
            editor.announce(ending)
        # A withdrawal may mean that the person approved the edit in the agent's terminal.
        if ending.kind in ("accepted", "withdrawn"):
            self.expect(preview.path)

    def notice(self, caller: Caller | None, notice: Notice) -> bool:
        editors = self._bridge.editors.attached
        if caller:
            editors = list(filter(None, [self._bridge.reviewer_of(caller, caller.folder)]))
        for editor in editors:
            editor.tell(notice)
        return bool(editors)

    def status(self) -> dict[str, Any]:
        editors = self._bridge.editors
        return {
            "editors": list(map(_summary, editors.attached)),
            "editor_problems": [
                control.EditorProblem(address=address, problem=problem)
                for address, problem in editors.problems.items()
            ],
        }

    def commands(self) -> Mapping[str, Callable[[Any], Awaitable[Model]]]:
        return {"locate": self._locate}

    def connect(self, address: str, workspaces: Iterable[str]) -> None:
        self._bridge.editors.add(address, workspaces)

    def move_home(self, leader: int, address: str) -> None:
        self._bridge.move_home(leader, address)

    def pid_showing(self, preview: Preview) -> int | None:
        editor = self._bridge.editor_with(preview.id)
        return editor.pid if editor else None

    def expect(self, path: Path) -> None:
        self._bridge.expect(path)

    async def unsaved(self, root: Path) -> set[Path]:
        return await self._bridge.unsaved(root)

    def serves(self, caller: Caller, path: Path | None) -> bool:
        return self._bridge.editor_for(caller, path) is not None

    async def ask(self, caller: Caller, question: str, about: Path | None, **more: object) -> Any:
        editor = self._bridge.editor_for(caller, about)
        assert editor
        return await editor.ask(question, path=str(about) if about else None, **more)

    async def _locate(self, params: control.Locate) -> control.Located:
        await self.look_again()
        origin = Caller(folder=Path(params.folder), editor=params.editor)
        editor = self._bridge.editor_for(origin, origin.folder)
        return control.Located(editor=_summary(editor) if editor else None)

    def _objection(self, pid: int) -> str | None:
        agent = self._services.agents.above(pid)
        return agent and f"It was started by the agent {agent}, which does not review itself"

    def _list_sessions(self) -> None:
        listing = SessionListing(
            sessions=self._services.sessions.summaries(),
            resumable=self._services.sessions.resumable(),
            command=list(paths.OWN_COMMAND),
            record=str(paths.record_file()),
        )
        self._bridge.list_sessions(listing)

    def _tell_of_all_projects(self) -> None:
        for editor in self._bridge.editors.attached:
            editor.name_longest(self._services.waits.longest())
            editor.list_rests(self._services.rests.listed())

    def _follow_folders(self) -> None:
        folders = (name for editor in self._bridge.editors.attached for name in editor.own_folders)
        self._services.workspaces.follow_editors(folders)
