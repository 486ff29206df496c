"""Reviews what a hook proposes."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import structlog

from nvim_bridge.bridge import Bridge
from protocol.errors import CallError
from server.config import Config
from server.gate import notes, verdicts
from server.gate.actions import Allow, Ask, Deny, NoOpinion, Propose, Verdict
from server.gate.call import HookCall
from server.gate.files import ProposedFile, Target, locate
from server.gate.notes import Notes
from server.gate.pairing import Twins
from server.gate.running import Running
from server.gate.waiting import Hold
from server.review.preview import Caller, Preview, Rejected
from server.review.registry import Registry

log = structlog.get_logger()

LOST = Deny("code-preview stopped before the user decided. Nothing was written; try again.")


@dataclass(frozen=True)
class Parts:
    registry: Registry
    bridge: Bridge
    twins: Twins
    running: Running
    notes: Notes
    # The agents that have an IDE connection.
    connected: Callable[[], Iterable[Caller]]
    # An open page sees every preview.
    has_page: Callable[[], bool]

    def has_reviewer(self, caller: Caller, path: Path | None) -> bool:
        return self.has_page() or self.bridge.reviewer_of(caller, path) is not None


class Proposal:
    def __init__(self, parts: Parts, call: HookCall, action: Propose, policy: Config) -> None:
        self._parts, self._call, self._action, self._policy = parts, call, action, policy
        self._caller = call.caller
        self.hold = Hold(call, action.key, parts.registry, parts.bridge, parts.has_page)
        pids = [caller.pid for caller in parts.connected()]
        self._has_ide = action.has_ide_route and call.caller.pid in {*pids} - {None}

    async def verdict(self) -> Verdict:
        action, folder = self._action, self._call.folder
        if self._policy.gate == "agent" and not (action.asking or action.only_chance):
            return NoOpinion()
        targets: list[Target] = []
        try:
            targets = await asyncio.to_thread(lambda: locate(action.edits(), folder))
            return await self._route(targets)
        except CallError as error:
            log.info(
                "cannot preview a proposal", agent=self._caller.name, cause=type(error).__name__
            )
            if self._has_ide:
                # The agent sends its own result there, so nothing passes unseen.
                return NoOpinion() if action.asking else Ask()
            places = [folder, *(target.path for target in targets)]
            if any(self._parts.has_reviewer(self._caller, path) for path in places):
                return Deny(f"The user reviews each edit, and this one cannot be shown: {error}")
            return NoOpinion()
        finally:
            self.hold.is_over = True
            self.hold.withdraw()

    async def _is_for_review(self, target: Target) -> bool:
        folder, bridge = self._caller.folder, self._parts.bridge
        if all(map(self._action.is_own, target.paths)):
            return False
        if all(self._policy.skips(path, folder) for path in (*target.paths, target.entry)):
            return False
        if self._parts.has_page():
            return True
        if editor := bridge.reviewer_of(self._caller, target.path):
            return await editor.wants(target.paths)
        # An IDE connection's call waits for any reviewer, the command line too.
        return self._has_ide and not self._action.asking

    async def _route(self, targets: list[Target]) -> Verdict:
        passed = {target.path for target in targets if not await self._is_for_review(target)}
        if len(passed) == len(targets):
            marks = {target.path: target.likely_status for target in targets}
            self._parts.running.start(self._call.session, self._action.key, marks)
            return NoOpinion()
        if self._has_ide and not self._action.asking:
            self._parts.twins.next_edit(self._caller.pid, targets[0].path)
            return Ask()
        folder = self._call.folder
        files = await asyncio.to_thread(lambda: [ProposedFile.read(t, folder) for t in targets])
        return await self._review(files, passed)

    async def _review(self, files: Sequence[ProposedFile], passed: set[Path]) -> Verdict:
        parts, session = self._parts, self._call.session
        previews: dict[Path, Preview] = {}
        for file in files:
            known = parts.running.was_accepted(session, file.result(file.computed.text))
            if not known and file.target.path not in passed:
                if (preview := self._open(file)) is None:
                    return NoOpinion()
                previews[file.target.path] = preview
        # Beside an IDE connection the agent's own prompt is live, and can take over.
        self._call.hold(NoOpinion() if self._has_ide else LOST)
        await self.hold.wait(list(previews.values()))
        if any(preview.caller is not self._caller for preview in previews.values()):
            return self._beside_the_diff(*previews.values())
        if (verdict := verdicts.undecided(self._action, list(previews.values()))) is None:
            settled = await asyncio.to_thread(verdicts.settle, files, previews, passed)
            for name in settled.left_out:
                parts.bridge.tell(self._caller, f"{name} changed on disk, so it was not written")
            verdict = verdicts.verdict(self._action, files, settled)
            marks = {file.target.path: file.status for file in files if file.target.path in passed}
            parts.running.start(session, self._action.key, marks, settled.accepted)
        if isinstance(verdict, Allow) and not self._action.takes_note:
            parts.notes.keep(session, verdict.note or "")
            return replace(verdict, note=None)
        return verdict

    def _open(self, file: ProposedFile) -> Preview | None:
        preview = file.preview(self._caller, self.hold.hear)
        if self._action.asking and self._action.has_ide_route:
            return self._parts.twins.open_for_hook(preview, lambda: not self.hold.is_over)
        self._parts.registry.open(preview)
        return preview

    def _beside_the_diff(self, preview: Preview) -> Verdict:
        """The IDE connection gives the answer. The hook adds what that has no room for."""
        if isinstance(preview.outcome, Rejected) and preview.outcome.has_words:
            return Deny(self._parts.notes.take(self._caller.pid) or notes.about(preview))
        return NoOpinion()
