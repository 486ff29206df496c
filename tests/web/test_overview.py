import re
import signal

import pytest
from playwright.sync_api import expect

from tests.support.daemon import command_with
from tests.support.turns import LINES, tree, with_lines
from tests.support.waiting import until


def test_what_waits_comes_first_by_workspace_and_the_title_counts_it(tab, hold, agent, scratch):
    tab.see("code-preview run claude")
    expect(tab.page).to_have_title("code-preview")
    hold(name="calm", folder=str(scratch.folder("first")))
    hold(name="quiet", folder=str(scratch.folder("second")))
    asking = hold(name="asking", folder=str(scratch.folder("second")))
    tab.see("asking")
    asking.write("Go on? [y/N] ")
    agent.open_diff(scratch.workspace / "a.txt", "new\n")

    expect(tab.page).to_have_title("(2) code-preview")
    rows = ["a.txt.*created", "asking.*waiting", "quiet", "calm"]
    expect(tab.page.locator(".rows a")).to_have_text(list(map(re.compile, rows)))
    expect(tab.page.locator(".workspace h2")).to_contain_text(["project", "second", "first"])


def test_notifications_come_only_once_asked_for(daemon, open_tab, agent, scratch):
    # A headless browser draws none, and always has the focus.
    spy = """window.told = []; document.hasFocus = () => false;
      window.Notification = class { constructor(_, { body }) { told.push(body) }
        static requestPermission = async () => "granted" }"""
    tab = open_tab(before=lambda page: page.add_init_script(spy))
    agent.open_diff(scratch.workspace / "a.txt", "new\n", "a")
    tab.see("a.txt")
    tab.press("Notify")
    expect(tab.button("Notify")).to_have_attribute("aria-pressed", "true")
    agent.open_diff(scratch.workspace / "b.txt", "new\n", "b")
    assert tab.until(lambda: tab.page.evaluate("told")) == ["Tester proposes b.txt"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_it_says_when_it_is_disconnected_and_comes_back(world, daemon, tab, scratch, number):
    daemon.stop(number)
    expect(tab.page.get_by_role("alert")).to_contain_text("Disconnected")
    restarted = world.daemon()
    call = world.agent(restarted).open_diff(scratch.workspace / "a.txt", "new\n")
    tab.open_file("a.txt")
    tab.see_no("Disconnected")
    tab.press("Accept")
    assert call.accepted() == "new\n"


def test_a_page_that_is_frozen_stops_counting_until_it_wakes(world, open_tab):
    daemon = world.daemon(command=command_with("server.reviewers.web.http.HEARTBEAT_SECONDS", 1.0))
    sockets, pings = [], []

    def watch(link):
        sockets.append(link)
        link.on("framereceived", lambda frame: '"ping"' in frame and pings.append(frame))

    tab = open_tab(before=lambda page: page.on("websocket", watch))
    tab.until(lambda: len(pings) > 2)
    assert len(sockets) == 1
    debugger = tab.context.new_cdp_session(tab.page)
    debugger.send("Debugger.enable")
    debugger.send("Debugger.pause")
    until(lambda: daemon.status()["pages"] == 0)
    debugger.send("Debugger.disable")
    tab.until(lambda: daemon.status()["pages"] == 1)


def test_every_control_has_a_name_and_shows_the_focus_in_light_and_dark(tab, hold, agent, scratch):
    hold()
    agent.open_diff(scratch.file("a.txt", LINES), with_lines(_2="x"))
    tab.open_file("a.txt")
    controls = re.findall(
        r"- (?:button|link|textbox)(.*)", tab.page.locator("body").aria_snapshot()
    )
    assert len(controls) > 12
    assert [each for each in controls if not re.match(r' "[^"]', each)] == []

    grounds = set()
    look = """() => {
      const here = document.activeElement.closest(".cm-focused") ?? document.activeElement;
      return here === document.body || getComputedStyle(here).outlineStyle !== "none" }"""
    for scheme in ("light", "dark"):
        tab.page.emulate_media(color_scheme=scheme)
        grounds.add(tab.page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for _ in controls:
            tab.keys.press("Tab")
            tab.until(lambda: tab.page.evaluate(look))
    assert len(grounds) == 2


@pytest.fixture
def before(tab, talker, scratch):
    scratch.file("a.txt", LINES)
    before = tree(scratch.workspace)
    with talker.turn("Tidy up"):
        scratch.file("a.txt", with_lines(_2="first", _28="second"))
        scratch.file("b #?%.txt", "new\n")
    tab.follow("Tidy up")
    return before


def test_a_turn_is_read_and_undone_by_hunk_and_by_file(before, tab, talker, scratch):
    tab.open_file("a.txt")
    tab.keys.press("x")
    tab.press("Keep")
    tab.wait_for_file("b #?%.txt")
    tab.press("Undo file")
    tab.answer("not needed")

    tab.see("partly undone")
    assert tree(scratch.workspace) == {"a.txt": (0o644, with_lines(_28="second").encode())}
    assert "Their reason: not needed" in talker.prompt()


def test_a_whole_turn_is_undone_after_its_plan_and_so_is_that_undo(before, tab, scratch):
    after = tree(scratch.workspace)
    tab.press("Undo everything")
    expect(tab.page.locator(".plan li")).to_have_text(["a.txt restore", "b #?%.txt remove"])
    assert tree(scratch.workspace) == after
    tab.press("Undo")
    tab.see("Undid 2 files")
    assert tree(scratch.workspace) == before

    tab.follow("undo of")
    expect(tab.page.get_by_role("heading", level=1)).to_contain_text("undo of")
    tab.press("Undo everything")
    tab.answer("")
    tab.until(lambda: tree(scratch.workspace) == after)


def test_an_open_turn_is_ended_on_request_and_its_doubts_need_a_tick(tab, talker, scratch):
    talker.prompt("Interrupted")
    late = scratch.file("late.txt", "")
    tab.press("Show the open turn")
    tab.follow("Interrupted")
    tab.press("Undo everything")
    tab.see("late.txt may not be this agent's work")
    tab.press("Undo")
    tab.see("late.txt: left alone")
    tab.press("Undo everything")
    tab.page.get_by_role("checkbox").check()
    tab.press("Undo")
    tab.until(lambda: not late.exists())


def test_a_file_that_its_agent_has_changed_again_is_not_decided_unseen(tab, talker, scratch):
    file = scratch.file("a.txt", LINES)
    talker.prompt("Growing")
    talker.shell("sed -i 's/^line [25]$/agent/' a.txt")
    tab.press("Show the open turn")
    tab.follow("Growing")
    tab.open_file("a.txt")
    tab.keys.press("x")
    talker.shell("echo unseen >> a.txt")
    talker.stop()
    before = file.read_text()

    tab.press("Keep")
    tab.see("a.txt has changed since it was shown")
    tab.page.reload()
    tab.see("+3 −2")
    assert (file.read_text(), talker.latest()["unreviewed"]) == (before, 1)
