"""Handles what the Lua reports: decisions, selections, saves and the person's commands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import structlog

from nvim_bridge.bridge import Bridge
from nvim_bridge.editor import Editor
from protocol.base import Empty
from protocol.editor import Claim, RejectShown, Saved, ShowFailed, SwitchGate
from protocol.errors import CallError, FileChangedError
from protocol.preview import Accept, Notice
from protocol.request import DecideRequest
from protocol.rest import EndRest
from protocol.session import Named
from protocol.tools import Mention, Selection
from server.review.preview import Aborted, Caller
from server.reviewers.neovim import new_errors
from server.reviewers.services import Services
from server.system.rpc import Methods

log = structlog.get_logger()

NAME = "Neovim"


@dataclass(frozen=True)
class _Source:
    services: Services
    bridge: Bridge
    editor: Editor

    def concerns(self, caller: Caller) -> bool:
        return self.bridge.is_related(self.editor, caller)


async def handle(
    services: Services, bridge: Bridge, editor: Editor, name: str, fields: dict[str, Any]
) -> None:
    """Act on one report. A report has no reply, so a refusal goes back as a notice."""
    try:
        await _reports.call(_Source(services, bridge, editor), name, fields)
    except CallError as error:
        log.info("refused a Neovim", editor=editor.pid, report=name, cause=str(error))
        editor.tell(_refusal(error, fields.get("id")))


def _refusal(error: CallError, preview_id: str | None) -> Notice:
    if not isinstance(error, FileChangedError):
        return Notice(text=str(error), id=preview_id)
    merged = error.data.merged
    remedy = ":w accepts this merge" if merged else f":w! overwrites {error.data.overwrites}"
    return Notice(text=f"{error}; {remedy}", id=preview_id, merged=merged)


_reports = Methods[_Source]()


@_reports.add("accept", Accept)
async def _accept(source: _Source, report: Accept) -> Empty:
    await source.services.decisions.accept(report, NAME)
    for rest in source.services.rests.listed():
        if rest.id == report.id:
            source.editor.tell(Notice(text=rest.text, warning=False, command="accept-rest off"))
    return Empty()


@_reports.add("claim", Claim)
async def _claim(source: _Source, report: Claim) -> Empty:
    source.bridge.claim(report.id, source.editor)
    return Empty()


@_reports.add("rest/end", EndRest)
async def _end_rest(source: _Source, report: EndRest) -> Empty:
    source.editor.tell(Notice(text=source.services.rests.end(report.id).summary, warning=False))
    return Empty()


@_reports.add("reject", RejectShown)
async def _reject(source: _Source, report: RejectShown) -> Empty:
    if report.errors:
        originals = source.services.decisions.pending(report.id).originals
        reason = new_errors.as_reason(report.errors, *(original.path for original in originals))
        report = report.model_copy(update={"reason": reason})
    source.services.decisions.reject(report)
    return Empty()


@_reports.add("request/decide", DecideRequest)
async def _decide_request(source: _Source, report: DecideRequest) -> Empty:
    source.services.decisions.requests.decide(report, NAME)
    return Empty()


@_reports.add("failed", ShowFailed)
async def _failed(source: _Source, report: ShowFailed) -> Empty:
    cause = f"Neovim could not show the preview: {report.cause}"
    source.services.registry.end_by_id(report.id, Aborted(cause))
    return Empty()


@_reports.add("gate", SwitchGate)
async def _gate(source: _Source, report: SwitchGate) -> Empty:
    gate = source.services.policy.switch(report.gate)
    text = f'gate = "{gate}", until the daemon stops'
    source.services.reviewers.notice(None, text, warning=False)
    return Empty()


@_reports.add("dismiss", Named)
async def _dismiss(source: _Source, report: Named) -> Empty:
    source.services.sessions.dismiss(report.name)
    return Empty()


@_reports.add("selection", Selection)
async def _selection(source: _Source, report: Selection) -> Empty:
    for listener in source.services.reviewers.editors.on_selection:
        listener(source.concerns, report)
    return Empty()


@_reports.add("mention", Mention)
async def _mention(source: _Source, report: Mention) -> Empty:
    for listener in source.services.reviewers.editors.on_mention:
        listener(source.concerns, report)
    return Empty()


@_reports.add("turn/saved", Saved)
async def _saved(source: _Source, report: Saved) -> Empty:
    before = None if report.before is None else report.before.encode(errors="surrogateescape")
    after = None if report.after is None else report.after.encode(errors="surrogateescape")
    for listener in source.services.reviewers.editors.on_save:
        listener(Path(report.path), before, after, report.permissions)
    return Empty()
