from contextlib import closing

import pytest

from tests.support.gemini_client import GeminiClient, discover


@pytest.fixture
def new_client(world, daemon):
    return lambda: world.enter_context(closing(GeminiClient(discover(daemon))))


@pytest.fixture
def gemini(new_client):
    return new_client().connect()


@pytest.fixture
def path(scratch):
    return scratch.file("a.txt", "old\n")
