import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")

from tests.support.review import Review  # noqa: E402
from tests.support.sessions import Held  # noqa: E402
from tests.support.terminal import RUNNING  # noqa: E402
from tests.support.turns import Talker  # noqa: E402
from tests.support.world import World  # noqa: E402

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.failed:
        report.sections += [("screen", terminal.screen()) for terminal in RUNNING]
    return report


@pytest.fixture
def world():
    with World() as world:
        yield world


@pytest.fixture
def scratch(world):
    return world.scratch


@pytest.fixture
def daemon(world):
    return world.daemon(forked=True)


@pytest.fixture
def agent(world, daemon):
    return world.agent(daemon)


@pytest.fixture
def hold(world, daemon):
    """Starts a session."""
    return lambda *command, **options: Held(world, daemon, *command, **options)


@pytest.fixture
def talker(world, daemon):
    return Talker(world)


@pytest.fixture
def start_nvim(world, daemon):
    """Starts a Neovim, and waits until the daemon has found it."""

    def start(*arguments, **options):
        nvim = world.neovim(*arguments, **options)
        daemon.wait_for_editor(nvim)
        return nvim

    return start


@pytest.fixture
def nvim(start_nvim):
    return start_nvim()


@pytest.fixture
def layout():
    return "inline"


@pytest.fixture
def exists():
    return True


@pytest.fixture
def start_review(world, daemon, layout, exists):
    return lambda *arguments, **options: Review(
        world, daemon, *arguments, **{"layout": layout, "exists": exists, **options}
    )


@pytest.fixture
def review(start_review):
    return start_review()
