"""What takes minutes, with the endpoint in this process and its pauses shortened."""

import asyncio
import json
import os
from contextlib import closing
from unittest.mock import Mock

import pytest

from server.agents.gemini.ide.endpoint import GeminiEndpoint
from server.agents.ide import LastDaemon, Services
from server.endpoints.workspaces import Workspaces
from server.review.reviewer import Reviewers
from tests.support.gemini_client import INITIALIZE, GeminiClient, discovery_folder
from tests.support.waiting import until


@pytest.fixture
async def client(scratch, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(scratch.tmp))
    # The endpoint would look for the Neovim that this test was started from.
    monkeypatch.setattr("server.agents.gemini.ide.peer.find", lambda *_: None)
    endpoint = GeminiEndpoint(Services(Mock(), Reviewers(), Workspaces()))
    async with endpoint.listening(LastDaemon()):
        (file,) = discovery_folder(scratch).glob(f"*-{os.getpid()}-*")
        with closing(GeminiClient(json.loads(file.read_text()))) as client:
            yield client


async def test_a_silent_stream_gets_heartbeats(client, monkeypatch):
    monkeypatch.setattr("server.agents.gemini.ide.http._HEARTBEAT_SECONDS", 0.01)

    def lines():
        client.connect()
        return [client.line() for _ in range(4)]

    assert await asyncio.to_thread(lines) == [b":\n", b"\n"] * 2


async def test_a_session_that_opens_no_stream_ends(client, monkeypatch):
    monkeypatch.setattr("server.agents.gemini.ide.http._STREAM_SECONDS", 0.01)

    def refusal():
        client.call("initialize", **INITIALIZE)
        until(lambda: client.http(client.message("ping"))[0] == 404)
        return client.http(verb="GET")[1]

    assert "has ended" in await asyncio.to_thread(refusal)
