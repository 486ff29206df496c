"""Joins the Neovims to the registry: previews go out, and what the person did comes back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import structlog

from nvim_bridge.bridge import Bridge, Offer
from nvim_bridge.editor import Editor
from protocol.base import Empty
from protocol.editor import Notice, ShowFailed, SwitchGate
from protocol.errors import CallError, FileChangedError
from protocol.preview import Accept, Reject
from protocol.session import Named
from protocol.tools import Mention, Selection
from server.gate.policy import Policy
from server.review.preview import Aborted, Accepted, Preview, Withdrawn
from server.review.registry import Registry
from server.reviewers import decisions
from server.system.rpc import Methods

log = structlog.get_logger()


class NeovimReviewer:
    def __init__(
        self,
        registry: Registry,
        policy: Policy,
        bridge: Bridge,
        selected: Callable[[Editor, Selection], None],
        mentioned: Callable[[Editor, Mention], None],
        dismiss: Callable[[str], None],
    ) -> None:
        self.registry, self.policy, self._bridge = registry, policy, bridge
        self.selected, self.mentioned, self.dismiss = selected, mentioned, dismiss

    def opened(self, preview: Preview) -> None:
        # An earlier listener may have ended it already.
        if preview.outcome is None:
            self._bridge.offer(Offer(preview.id, preview.path, preview.caller, preview.shown))

    def ended(self, preview: Preview) -> None:
        outcome = preview.outcome
        assert outcome is not None
        reviewer = outcome.reviewer if isinstance(outcome, Accepted) else None
        self._bridge.retract(preview.id, outcome.ending, reviewer)
        # A withdrawal may mean that the person approved the edit in the agent's terminal.
        if isinstance(outcome, Accepted | Withdrawn):
            self._bridge.expect(preview.path)

    async def heard(self, editor: Editor, name: str, fields: dict[str, Any]) -> None:
        try:
            await _reports.call(_Source(self, editor), name, fields)
        except CallError as error:
            log.info("refused a Neovim", editor=editor.pid, report=name, cause=str(error))
            remedy = "; :w! overrides" if isinstance(error, FileChangedError) else ""
            editor.tell(Notice(text=f"{error}{remedy}", id=fields.get("id")))


@dataclass(frozen=True)
class _Source:
    reviewer: NeovimReviewer
    editor: Editor


_reports = Methods[_Source]()


@_reports.add("accept", Accept)
async def _accept(source: _Source, report: Accept) -> Empty:
    await decisions.accept(
        source.reviewer.registry,
        report.id,
        report.text,
        force=report.force,
        reviewer=source.editor.address,
        comments=report.comments,
    )
    return Empty()


@_reports.add("reject", Reject)
async def _reject(source: _Source, report: Reject) -> Empty:
    decisions.reject(source.reviewer.registry, report.id, report.reason, report.comments)
    return Empty()


@_reports.add("failed", ShowFailed)
async def _failed(source: _Source, report: ShowFailed) -> Empty:
    cause = f"Neovim could not show the preview: {report.cause}"
    source.reviewer.registry.end_by_id(report.id, Aborted(cause))
    return Empty()


@_reports.add("gate", SwitchGate)
async def _gate(source: _Source, report: SwitchGate) -> Empty:
    gate = source.reviewer.policy.switch(report.gate)
    source.editor.tell(Notice(text=f'gate = "{gate}", until the daemon stops', warning=False))
    return Empty()


@_reports.add("dismiss", Named)
async def _dismiss(source: _Source, report: Named) -> Empty:
    source.reviewer.dismiss(report.name)
    return Empty()


@_reports.add("selection", Selection)
async def _selection(source: _Source, report: Selection) -> Empty:
    source.reviewer.selected(source.editor, report)
    return Empty()


@_reports.add("mention", Mention)
async def _mention(source: _Source, report: Mention) -> Empty:
    source.reviewer.mentioned(source.editor, report)
    return Empty()
