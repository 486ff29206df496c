import multiprocessing
from collections import defaultdict
from contextlib import closing

import pytest

from tests.support.browser import DESKTOP, Tab, address, chromium
from tests.support.scratch import Scratch


@pytest.fixture(scope="package", autouse=True)
def preloaded_http_server():
    """A daemon imports this for its first page, which here is in every test."""
    multiprocessing.set_forkserver_preload(["server.reviewers.web.http", "tests.support.preloaded"])


@pytest.fixture(scope="package")
def browser():
    with closing(Scratch()) as home, chromium(home) as browser:
        yield browser


@pytest.fixture(scope="package")
def spare_tabs():
    """By device, the tabs that earlier tests have cleared. A new one costs more than most tests."""
    return defaultdict(list)


@pytest.fixture
def open_tab(world, browser, spare_tabs, scratch):
    """Opens the page. With `before`, the tab is a new one that no other test gets."""

    def put_back(tab, spare):
        if tab.page.is_closed():
            tab.close()
        else:
            tab.clear()
            spare.append(tab)

    def start(url=None, device=DESKTOP, before=None):
        url = url or address(scratch)["url"]
        if before:
            tab = world.enter_context(closing(Tab(browser, url, device, before)))
        else:
            spare = spare_tabs[str(device)]
            tab = spare.pop() if spare else Tab(browser, "about:blank", device)
            world.callback(put_back, tab, spare)
            tab.page.goto(url)
        tab.until(tab.page.locator(".lists > *").count)
        return tab

    return start


@pytest.fixture
def tab(daemon, open_tab):
    return open_tab()
