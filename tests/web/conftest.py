from contextlib import closing

import pytest

from tests.support.browser import Tab, address, chromium
from tests.support.scratch import Scratch


@pytest.fixture(scope="module")
def browser():
    with closing(Scratch()) as home, chromium(home) as browser:
        yield browser


@pytest.fixture
def open_tab(world, browser, scratch):
    def start(url=None, **options):
        tab = world.enter_context(closing(Tab(browser, url or address(scratch)["url"], **options)))
        tab.page.locator(".lists > *").first.wait_for(state="attached")
        return tab

    return start


@pytest.fixture
def tab(daemon, open_tab):
    return open_tab()
