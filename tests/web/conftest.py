from contextlib import closing

import pytest

from tests.support.browser import Tab, address, chromium
from tests.support.scratch import Scratch


@pytest.fixture(scope="package")
def browser():
    with closing(Scratch()) as home, chromium(home) as browser:
        yield browser


@pytest.fixture(scope="package")
def spare_tabs():
    """Tabs that earlier tests have cleared. Starting one costs more than most tests do."""
    return []


@pytest.fixture
def open_tab(world, browser, spare_tabs, scratch):
    """Opens the page. With any option, the tab is a new one that no other test gets."""

    def put_back(tab):
        if tab.page.is_closed():
            tab.close()
        else:
            tab.clear()
            spare_tabs.append(tab)

    def start(url=None, **options):
        url = url or address(scratch)["url"]
        if options:
            tab = world.enter_context(closing(Tab(browser, url, **options)))
        else:
            tab = spare_tabs.pop() if spare_tabs else Tab(browser, "about:blank")
            world.callback(put_back, tab)
            tab.page.goto(url)
        tab.until(tab.page.locator(".lists > *").count)
        return tab

    return start


@pytest.fixture
def tab(daemon, open_tab):
    return open_tab()
