import re
import signal

import pytest
from playwright.sync_api import expect

from tests.support.browser import address
from tests.support.daemon import command_with
from tests.support.turns import LINES, Talker, tree, with_lines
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


def test_workspaces_are_told_apart_and_a_failed_session_comes_first(tab, hold, scratch):
    hold(name="elsewhere", folder=str(scratch.folder("play/shop")))
    here = {"folder": str(scratch.folder("work/shop"))}
    hold("cat", name="stopped", **here).call("kill")
    hold("true", name="done", **here)
    hold(name="calm", **here)
    hold("sh", "-c", "exit 3", name="broken", **here)

    rows = [r"broken\s*failed \(3\)", "calm", r"stopped\s*ended", r"done\s*finished", "elsewhere"]
    expect(tab.page.locator(".rows a")).to_have_text(list(map(re.compile, rows)))
    expect(tab.page.locator(".workspace h2")).to_have_text(
        [re.compile("^work/shop "), re.compile("^play/shop "), re.compile("^project ")]
    )
    colours = tab.page.locator(".tag").evaluate_all(
        "all => all.map(e => getComputedStyle(e).color)"
    )
    assert colours[0] != colours[2] == colours[3]


def test_keys_go_between_previews_and_decide_nothing(tab, agent, daemon, scratch):
    calls = {}
    for name in ("a.txt", "b.txt", "c.txt"):
        calls[name] = agent.open_diff(scratch.workspace / name, "new\n", name)
        tab.see(name)
    tab.see("Tester in project waits")
    for key, name in [("j", "a.txt"), ("k", "c.txt"), ("k", "b.txt")]:
        tab.keys.press(key)
        tab.wait_for_file(name)
    tab.append("new", " jk")
    for key, name in [("j", "c.txt"), ("k", "b.txt")]:
        tab.keys.press("Escape")
        tab.keys.press(key)
        tab.wait_for_file(name)
    assert len(daemon.status()["previews"]) == 3
    tab.press("Accept")
    assert calls["b.txt"].accepted() == "new jk\n"


def test_an_old_address_leaves_the_good_token_alone(daemon, open_tab, scratch):
    old = address(scratch)["url"].partition("#")[2]
    good = address(scratch, new_token=True)["url"]
    tab = open_tab(good)
    tab.page.goto("about:blank")
    tab.page.goto(f"{good.partition('#')[0]}#{old}")
    tab.see("Nothing is running")
    assert tab.page.evaluate("localStorage.token") == good.partition("token=")[2]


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
    assert tab.until(lambda: tab.page.evaluate("told")) == ["Tester in project proposes b.txt"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_it_says_when_it_is_disconnected_and_comes_back(world, daemon, tab, scratch, number):
    daemon.stop(number)
    expect(tab.page.get_by_role("alert")).to_contain_text("Disconnected")
    is_upgrade = number == signal.SIGTERM
    newer = command_with("server.version.VERSION", "9.0")
    restarted = world.daemon(command=newer, forked=not is_upgrade)
    call = world.agent(restarted).open_diff(scratch.workspace / "a.txt", "new\n")
    tab.open_file("a.txt")
    tab.see_no("Disconnected")
    assert ("The daemon is now 9.0" in tab.text()) == is_upgrade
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

    undos = tab.page.get_by_role("list", name="Undos").get_by_role("listitem")
    expect(undos).to_contain_text(["Undo in a.txt, b #?%.txt"])
    tab.press("Take back")
    tab.answer("")
    tab.until(lambda: tree(scratch.workspace) == after)
    expect(undos).to_have_text([re.compile("Redo in a.txt.*Take back"), re.compile("taken back")])


def test_undos_never_push_their_turn_off_the_overview(world, open_tab, scratch):
    world.daemon(command=command_with("server.reviewers.web.pages._TURNS", 2))
    talker = Talker(world)
    with talker.turn("Make four"):
        files = [scratch.file(f"{name}.txt", name) for name in "abcd"]
    for file in files[:3]:
        talker.call("undo", turn=talker.latest()["id"], paths=[str(file)], uncertain=True)
    tab = open_tab()
    tab.press("Show 1 older undo")
    turn = tab.page.locator("[aria-label=Turns] > li")
    expect(turn).to_have_text([re.compile("Make four.*in c.txt.*in b.txt.*in a.txt")])

    turn.get_by_role("listitem").filter(has_text="b.txt").get_by_role("button").click()
    tab.answer("")
    tab.see("Redo in b.txt")
    assert sorted(tree(scratch.workspace)) == ["b.txt", "d.txt"]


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
