"""What the command line can ask of the daemon."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from protocol import control
from protocol.base import Empty, Model
from protocol.errors import UnknownPreviewError
from protocol.preview import Accept, Reject
from protocol.rest import EndRest
from protocol.web import OpenWeb
from server.changesets import methods as turn_methods
from server.changesets.changesets import Changesets
from server.endpoints.workspaces import Workspaces
from server.gate.launches import Launches
from server.gate.policy import Policy
from server.gate.rests import Rests
from server.review.changes import Changes
from server.review.preview import Preview
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.reviewers import requests as request_methods
from server.reviewers.decisions import Decisions
from server.sessions import methods as session_methods
from server.sessions.roster import Sessions
from server.system.rpc import Methods
from server.version import VERSION

_REVIEWER = "the command line"


@dataclass(frozen=True)
class Controls:
    """The pieces of the daemon that the control methods act on."""

    registry: Registry
    changes: Changes
    policy: Policy
    reviewers: Reviewers
    decisions: Decisions
    workspaces: Workspaces
    sessions: Sessions
    port: int
    lockfiles: Callable[[], list[Path]]
    agents: Callable[[], list[control.AgentSummary]]
    join: Callable[[control.Join], None]
    stop: Callable[[], None]
    leave: Callable[[], None]
    turns: Changesets
    launches: Launches
    rests: Rests


methods = Methods[Controls]()
session_methods.add_to(methods, lambda daemon: daemon.sessions)
turn_methods.add_to(methods, lambda daemon: daemon.turns)
request_methods.add_to(methods, lambda daemon: daemon.decisions.requests, _REVIEWER)


def _preview(daemon: Controls, preview: Preview) -> control.PreviewSummary:
    return control.PreviewSummary(
        id=preview.id,
        path=str(preview.path),
        status=preview.status,
        agent=preview.caller.name,
        owner=str(preview.owner),
        editor=daemon.reviewers.editors.pid_showing(preview),
    )


def _describe(daemon: Controls) -> control.DaemonStatus:
    return control.DaemonStatus(
        pid=os.getpid(),
        version=VERSION,
        port=daemon.port,
        lockfiles=[str(path) for path in daemon.lockfiles()],
        workspaces=daemon.workspaces.all(),
        gate=daemon.policy.switched,
        previews=[_preview(daemon, preview) for preview in daemon.registry.pending()],
        requests=[request.summary() for request in daemon.registry.requests.pending()],
        changes={str(path): status for path, status in daemon.changes.all().items()},
        agents=daemon.agents(),
        sessions=daemon.sessions.summaries(),
        rests=daemon.rests.listed(),
        **daemon.reviewers.status(),
    )


@methods.add("status", Empty)
async def _status(daemon: Controls, _: Empty) -> Model:
    return _describe(daemon)


@methods.add("join", control.Join)
async def _join(daemon: Controls, params: control.Join) -> Model:
    daemon.join(params)
    return _describe(daemon)


@methods.add("launched", control.Launched)
async def _launched(daemon: Controls, params: control.Launched) -> Model:
    await daemon.launches.add(params)
    return Empty()


@methods.add("locate", control.Locate)
async def _locate(daemon: Controls, params: control.Locate) -> Model:
    return await daemon.reviewers.command("locate", params)


@methods.add("show", control.PreviewId)
async def _show(daemon: Controls, params: control.PreviewId) -> Model:
    decisions = daemon.decisions
    revision = decisions.latest_revision(params.id, _REVIEWER)
    shown = decisions.shown(params.id, revision)
    return control.PreviewText(
        **_preview(daemon, decisions.pending(params.id)).model_dump(),
        display_path=shown.display_path,
        old=shown.old,
        new=shown.new,
        proposed=decisions.at(params.id, revision).proposed,
        warnings=shown.warnings,
        explanation=shown.explanation,
    )


@methods.add("accept", control.AcceptPreview)
async def _accept(daemon: Controls, params: control.AcceptPreview) -> Model:
    summary = _preview(daemon, daemon.decisions.pending(params.id))
    revision = daemon.decisions.latest_revision(params.id, _REVIEWER)
    accept = Accept(id=params.id, force=params.force, rest=params.rest, revision=revision)
    overwrites = await daemon.decisions.accept(accept, _REVIEWER)
    ending = daemon.reviewers.endings[params.id]
    return control.AcceptedPreview(**summary.model_dump(), ending=ending, overwrites=overwrites)


@methods.add("rest/end", EndRest)
async def _end_rest(daemon: Controls, params: EndRest) -> Model:
    return daemon.rests.end(params.id)


@methods.add("reject", control.RejectPreview)
async def _reject(daemon: Controls, params: control.RejectPreview) -> Model:
    summary = _preview(daemon, daemon.decisions.pending(params.id))
    daemon.decisions.reject(Reject(id=params.id, reason=params.reason))
    return summary


@methods.add("ending", control.PreviewId)
async def _ending(daemon: Controls, params: control.PreviewId) -> Model:
    if ending := daemon.reviewers.endings.get(params.id):
        return ending
    raise UnknownPreviewError(f"No preview with the id {params.id} has ended lately")


@methods.add("web", OpenWeb)
async def _web(daemon: Controls, params: OpenWeb) -> Model:
    return await daemon.reviewers.command("web", params)


@methods.add("permit", Empty)
async def _permit(_daemon: Controls, _: Empty) -> Model:
    """Do nothing. A command calls this before it loosens something without the daemon's help."""
    return Empty()


@methods.add("stop", Empty)
async def _stop(daemon: Controls, _: Empty) -> Model:
    daemon.stop()
    return Empty()


@methods.add("leave", Empty)
async def _leave(daemon: Controls, _: Empty) -> Model:
    """End the daemon for a restart, which leaves the sessions running and the gates shut."""
    daemon.leave()
    return Empty()
