"""The tests of a module here share one daemon. Each has agents and a folder of its own."""

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.agent import Agent
from tests.support.raw_agent import RawAgent
from tests.support.world import World


@pytest.fixture(scope="module")
def world():
    with World() as world:
        yield world


@pytest.fixture(scope="module")
def daemon(world):
    return world.daemon()


@pytest.fixture
def folder(scratch):
    return Path(tempfile.mkdtemp(dir=scratch.workspace))


@pytest.fixture
def path(folder):
    (folder / "a.txt").write_text("old\n")
    return folder / "a.txt"


@pytest.fixture
def agents(daemon):
    with ExitStack() as stack:
        yield stack
    daemon.wait_for_previews(0)


@pytest.fixture
def connect(daemon, folder, agents):
    def connect(**options):
        return agents.enter_context(closing(Agent(daemon, **{"folder": folder, **options})))

    return connect


@pytest.fixture
def agent(connect):
    return connect()


@pytest.fixture
def raw(daemon, agents):
    return agents.enter_context(closing(RawAgent(daemon)))


@pytest.fixture
def propose(daemon, agent):
    """Opens a diff. Returns the call, and its preview as the `show` method gives it."""

    def propose(path, text="new\n", tab="tab", by=agent):
        call = by.open_diff(path, text, tab)
        assert call.is_pending(), call.replies
        return call, daemon.call("show", id=daemon.previews()[-1]["id"])["result"]

    return propose
