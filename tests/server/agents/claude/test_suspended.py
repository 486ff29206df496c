"""The endpoint runs in this process here, where its clock can be moved and its queues filled."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import pytest

from protocol.errors import LimitError
from protocol.tools import Mention, Selection
from server.agents.claude.ide.endpoint import ClaudeEndpoint
from server.agents.ide import LastDaemon, Services
from server.endpoints.workspaces import Workspaces
from server.gate.conversations import Conversations
from server.gate.explaining import Explainer
from server.gate.gatekeeper import Gatekeeper
from server.gate.owners import Owners
from server.gate.policy import Policy
from server.gate.rests import Rests
from server.review.changes import Changes
from server.review.preview import Accepted
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.turns.places import Places
from tests.support.raw_agent import RawAgent, diff_call
from tests.support.waiting import until


@pytest.fixture
def registry():
    return Registry()


@pytest.fixture
async def suspended(path, registry):
    """An agent that has sent one diff and does not read, and the daemon's end of it."""
    reviewers = Reviewers()
    conversations = Conversations(Policy(), Changes(), reviewers)
    explainer = Explainer(Owners(conversations, Places(), lambda _: None), reviewers)
    rests = Rests(conversations, None)
    gatekeeper = Gatekeeper(registry, reviewers, conversations, rests, None, explainer, None, list)
    endpoint = ClaudeEndpoint(Services(gatekeeper, reviewers, Workspaces()))
    async with endpoint.listening(LastDaemon()):
        where = SimpleNamespace(port=endpoint.port, token=endpoint._token)
        with closing(await asyncio.to_thread(RawAgent, where)) as raw:
            raw.send(diff_call(1, path, "new\n"))
            await asyncio.to_thread(until, lambda: registry.pending())
            yield raw, *endpoint._sockets


async def test_a_review_outlasts_hours_of_silence(suspended, registry, monkeypatch):
    raw, _ = suspended
    loop = asyncio.get_running_loop()
    for _ in range(5):
        monkeypatch.setattr(loop, "time", lambda earlier=loop.time: earlier() + 3600)
        for _ in range(20):
            await asyncio.sleep(0)

    (preview,) = registry.pending()
    registry.end(preview, Accepted("new\n", "test"))

    assert (await asyncio.to_thread(raw.read))["result"]["content"][0]["text"] == "FILE_SAVED"


def selection_of(path, text):
    place = {"line": 0, "character": 0}
    selected = {"start": place, "end": place, "isEmpty": False}
    return Selection(text=text, file_path=str(path), file_url=path.as_uri(), selection=selected)


async def test_notifications_that_wait_are_bounded(suspended, path):
    raw, agent = suspended
    agent.caller.folder = path.parent
    large = "x" * 2**24
    agent.select(selection_of(path, large))
    await asyncio.sleep(0)

    for number in range(100):
        agent.select(selection_of(path, str(number)))
        agent.mention(Mention(file_path=f"/{number}"))
        await asyncio.sleep(0)
    with pytest.raises(LimitError, match="is not reading"):
        agent.mention(Mention(file_path="/one more"))

    first, *mentions, last = await asyncio.to_thread(lambda: [raw.read() for _ in range(102)])
    assert (first["params"]["text"], last["params"]["text"]) == (large, "99")
    assert [m["params"]["filePath"] for m in mentions] == [f"/{n}" for n in range(100)]
