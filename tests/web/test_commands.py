import os
import zipfile
from pathlib import Path

import pytest

from tests.support.browser import address
from tests.support.detached import stop_daemon
from tests.support.scratch import COMMAND
from tests.support.waiting import until
from tests.test_packaging import wheel


def test_web_starts_the_daemon_and_opens_a_browser_without_the_token(world, open_tab, scratch):
    world.callback(stop_daemon, scratch)
    opener, given = scratch.folder("bin") / "opener", scratch.root / "given"
    opener.write_text(f'#!/bin/sh\nprintf %s "$1" > "{given}"\n')
    opener.chmod(0o755)
    done = scratch.cli("web", env={"BROWSER": "opener", "PATH": f"{opener.parent}:{os.defpath}"})

    assert "Opened the page" in done.stdout
    token = scratch.cli("web", "--print").stdout.strip().partition("#token=")[2]
    assert token not in until(given.read_text)
    open_tab(given.read_text()).see("Nothing is running")


def test_with_no_browser_web_prints_an_address_that_works_once(daemon, open_tab, scratch):
    done = scratch.cli("web")
    assert "No browser" in done.stderr
    assert address(scratch)["url"].partition("#token=")[2] not in done.stdout + done.stderr
    open_tab(done.stdout.strip()).see("Nothing is running")


def test_with_no_neovim_run_names_the_page_but_prints_no_token(daemon, open_tab, scratch):
    url = address(scratch)["url"]
    done = scratch.cli("run", "true")
    assert "`code-preview web`" in done.stderr
    assert url.partition("#token=")[2] not in done.stdout + done.stderr
    open_tab(url).see("Nothing is running")

    said = scratch.cli("run", "true").stderr
    assert ("Edits go to the open page" in said, "No Neovim" in said) == (True, False)
    assert "a web page does" in scratch.cli("doctor").stdout


def test_the_demo_plays_on_the_page(world, open_tab):
    terminal = world.terminal([*COMMAND, "demo", "--web"], size=(160, 40))
    tab = open_tab(terminal.see(r"http://\S+token=\w{48}")[0])
    for name in ("cart.py", "shipping.py", "tests/test_cart.py", "tracking.py"):
        tab.open_file(name)
        if name == "shipping.py":
            tab.append("FREE_FROM = ", "00")
        tab.press("Reject" if name == "tracking.py" else "Accept")
    tab.answer("")

    terminal.see("Enter ends")
    terminal.type("\r")
    assert terminal.process.wait(30) == 0
    terminal.see(r"\+ FREE_FROM = 5000[\s\S]*tracking.py: rejected")


@pytest.mark.timeout(600)
def test_a_wheel_that_is_built_with_npm_has_the_page_and_its_licences(scratch):
    # npm needs the machine's settings to reach its registry.
    settings = {
        "npm_config_userconfig": os.environ.get("NPM_CONFIG_USERCONFIG", Path.home() / ".npmrc")
    }
    env = {**os.environ, **scratch.env, "PATH": os.environ["PATH"], **settings}
    names = zipfile.ZipFile(wheel(scratch, env)).namelist()
    page = {name.removeprefix("server/reviewers/web/static/") for name in names}
    assert {"index.html", "main.js", "style.css", "licences.txt"} <= page
    assert [name for name in names if "/page/" in name] == []
