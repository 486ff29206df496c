"""What a page can ask of the daemon."""

from protocol import preview as previews
from protocol.base import Empty, Model
from protocol.rest import EndRest
from protocol.web import Launch, Looking, Resume
from server.changesets import methods as turn_methods
from server.reviewers import requests
from server.reviewers.web import launching
from server.reviewers.web.pages import Page
from server.sessions import methods as session_methods
from server.system.rpc import Later, Methods

_PLACE = "the web page"

methods = Methods[Page]()
session_methods.add_to(methods, lambda page: page.services.sessions)
turn_methods.add_to(methods, lambda page: page.services.turns)
requests.add_to(methods, lambda page: page.services.decisions.requests, _PLACE)


@methods.add("ping", Empty)
async def _ping(_: Page, __: Empty) -> Model:
    return Empty()


@methods.add("looking", Looking)
async def _looking(page: Page, looking: Looking) -> Model:
    page.looking = looking
    return Empty()


@methods.add("preview/show", previews.Revision)
async def _show(page: Page, params: previews.Revision) -> Model:
    return await page.services.decisions.shown_against_disk(params.id, params.revision)


@methods.add("preview/accept", previews.Accept)
async def _accept(page: Page, accept: previews.Accept) -> Model:
    await page.services.decisions.accept(accept, _PLACE)
    return previews.Decided(ending=page.services.reviewers.endings[accept.id])


@methods.add("preview/reject", previews.Reject)
async def _reject(page: Page, reject: previews.Reject) -> Model:
    page.services.decisions.reject(reject)
    return previews.Decided(ending=page.services.reviewers.endings[reject.id])


@methods.add("rest/end", EndRest)
async def _end_rest(page: Page, end: EndRest) -> Model:
    return page.services.rests.end(end.id)


@methods.add("session/launch", Launch)
async def _launch(_: Page, launch: Launch) -> Later:
    return Later(lambda: launching.start(launch))


@methods.add("session/resume", Resume)
async def _resume(page: Page, resume: Resume) -> Later:
    return Later(lambda: launching.resume(page.services.sessions, resume))
