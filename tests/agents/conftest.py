import socket
import tempfile

import pytest

from tests.agents.claude import PROGRAM, Claude
from tests.agents.pi import Pi
from tests.agents.poem import POEM


@pytest.fixture(autouse=True)
def offline():
    interfaces = [name for _, name in socket.if_nameindex()]
    if interfaces != ["lo"] or not (PROGRAM.exists() and Pi.program.exists()):
        pytest.fail(
            "These tests start real agents, and only in a network namespace that has nothing but "
            "loopback. Run `make test-agents`.",
            pytrace=False,
        )


@pytest.fixture
def poem(scratch):
    return scratch.file("poem.txt", POEM)


@pytest.fixture
def nvim(world, poem):
    """Started before the daemon, which `run` starts."""
    return world.neovim(poem.name)


@pytest.fixture
def claude(world, nvim):
    return Claude(world)


@pytest.fixture(scope="session")
def copilot_cache():
    """Copilot CLI unpacks hundreds of megabytes at its first start."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder
