import itertools
import os
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.daemon import command_with
from tests.support.sessions import REPAINTER, Held, Named, faults

WINDOWS = [(950, 620), (1500, 900), (900, 450), (1250, 950), (640, 480), (1560, 700), (520, 900)]


def size_of(session):
    summary = session.summary()
    return summary["columns"], summary["rows"]


def wait_until_adopted(tab, session):
    rows = tab.page.locator(".xterm-rows > div")
    tab.until(lambda: rows.count() == size_of(session)[1], lambda: (rows.count(), size_of(session)))


def view(tab, session):
    before = size_of(session)
    tab.open_session(session.name)
    tab.until(lambda: size_of(session) != before)
    wait_until_adopted(tab, session)


def resize_eight_times(tab, session):
    view(tab, session)
    for width, height in [*WINDOWS, (1200, 600)]:
        before = size_of(session)
        tab.page.set_viewport_size({"width": width, "height": height})
        tab.until(lambda before=before: size_of(session) != before)
    tab.keys.type(".")
    total = int(session.see(r"total (\d+)")[1])
    tab.see(f"total {total}")
    return total


@pytest.mark.parametrize(
    "habit", ["fit", "titled", "short", "tall", "twice", "stream", "wipe", "rewind", "none"]
)
def test_no_word_is_doubled_or_lost_in_either_browser(tab, open_tab, hold, habit):
    session = hold(*REPAINTER, habit, size=(100, 30), name="painter")
    session.see("busy")
    larger = open_tab(device={"viewport": {"width": 1900, "height": 1100}})
    view(larger, session)

    total = resize_eight_times(tab, session)

    larger.see(f"total {total}")
    for each in (tab, larger):
        wait_until_adopted(each, session)
        assert faults(each.terminal_text(), total) == {"doubled": 0, "lost": 0}


def test_without_the_merge_the_browser_shows_doubles(world, open_tab):
    daemon = world.daemon(command=command_with("server.sessions.merge._MOST_FRAMES", 0))
    session, tab = Held(world, daemon, *REPAINTER, "tall", name="painter"), open_tab()
    session.see("busy")
    total = resize_eight_times(tab, session)
    assert faults(tab.terminal_text(), total)["doubled"] > 100


def test_one_is_started_typed_into_and_ended(world, tab, scratch):
    tab.press("New session")
    tab.page.get_by_label("Command").fill("sh -c 'pwd; echo $HOME; exec cat' $(touch expanded)")
    tab.press("Start")
    tab.see(str(scratch.workspace))
    tab.see("$ sh -c")
    tab.page.locator(".screen").click()
    tab.keys.type("héllo\n")
    Named(world, "sh").see("héllo\nhéllo")
    tab.press("End")
    tab.see("End sh?")
    tab.press("End")
    tab.see("exited (")
    tab.see("héllo")
    tab.press("Dismiss")
    tab.see("Nothing is running")
    assert list(scratch.workspace.iterdir()) == []


@pytest.mark.parametrize(
    ("field", "text", "cause"),
    [
        ("Command", "no-such-agent", "command not found"),
        ("Command", "sh 'open", "No closing quotation"),
        ("Folder", "/no/such/folder", "No such file"),
    ],
)
def test_a_start_that_fails_says_why(tab, field, text, cause):
    tab.press("New session")
    tab.page.get_by_label("Command").fill("sh")
    tab.page.get_by_label(field).fill(text)
    tab.press("Start")
    tab.see(cause)


def test_two_browsers_share_one_and_closing_a_tab_ends_nothing(tab, open_tab, hold):
    session, phone = hold(name="shared"), open_tab(device=PHONE)
    view(tab, session)
    wide = size_of(session)
    view(phone, session)
    wait_until_adopted(tab, session)
    assert size_of(session)[0] < 60 < wide[0]

    tab.keys.type("a")
    session.wait_for_keys(b"a")
    for name in ("Escape", "Up"):
        phone.page.get_by_role("button", name=name, exact=True).tap()
    session.wait_for_keys(b"a\x1b\x1b[A")
    session.write("for both")
    tab.see("for both")
    phone.see("for both")
    phone.page.close()
    session.wait_for(columns=wide[0], viewers=1)
    tab.page.close()
    session.wait_for(viewers=0)
    assert session.summary()["state"] != "exited"


def test_history_scrolls_and_a_selection_is_local(tab, hold):
    session = hold(name="long")
    session.write("".join(f"row{number}\r\n" for number in range(500)) + "\x1b[c\x1b[6n")
    view(tab, session)
    tab.see("row499")
    replies = session.heard()
    tab.page.locator(".screen").hover()
    tab.until(lambda: tab.page.mouse.wheel(0, -2000) or tab.page.get_by_text("row400").count())
    tab.page.locator(".xterm-screen").dblclick(position={"x": 10, "y": 5})
    tab.keys.press("Control+c")
    assert re.fullmatch(r"row\d+", tab.until(tab.clipboard))

    session.write("\x1b[c")
    tab.keys.press("Control+c")
    session.wait_for_keys(replies + replies[: replies.index(b"c") + 1] + b"\x03")
    tab.keys.press("Control+\\")
    expect(tab.button("Copy")).to_be_focused()


def test_a_finger_scrolls_the_history(daemon, open_tab, hold):
    session, phone = hold(name="long"), open_tab(device=PHONE)
    session.write("".join(f"row{number}\r\n" for number in range(500)))
    view(phone, session)
    phone.see("row499")
    touch = phone.context.new_cdp_session(phone.page)
    for kind, y in zip(["touchStart", *["touchMove"] * 9], itertools.count(150, 40), strict=False):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 99, "y": y}]})
    phone.see_no("row499")


def test_a_flood_is_skipped_and_the_page_still_answers(tab, hold):
    session = hold("sh", "-c", "read x; yes 0123456789 | head -n 3000000; echo over; cat", name="y")
    received = []
    tab.page.on("websocket", lambda it: it.on("framereceived", lambda f: received.append(len(f))))
    view(tab, session)
    tab.keys.press("Enter")
    session.see("^over", 120)
    tab.see("over")
    assert 0 < sum(received) < 30_000_000


def test_a_session_leads_to_its_preview(tab, hold, world, daemon, scratch):
    session = hold(name="agent")
    world.agent(daemon, pid=session.pid).open_diff(scratch.workspace / "a.txt", "new\n")
    tab.see("waiting")
    expect(tab.page).to_have_title("(1) code-preview")
    tab.open_session("$ ")
    tab.page.get_by_role("link", name="Review", exact=True).click()
    tab.wait_for_file("a.txt")


def test_a_session_gets_the_login_shells_environment_and_not_the_daemons(world, open_tab, scratch):
    (scratch.home / ".profile").write_text("echo noise; export OF_USER=yes XDG_STATE_HOME=/none\n")
    world.daemon(forked=True, env={"PROJECT_KEY": "secret", "PATH": f"/project/bin:{os.defpath}"})
    tab = open_tab()
    tab.press("New session")
    tab.page.get_by_label("Command").fill("sh -c 'env > seen.part; mv seen.part seen'")
    tab.press("Start")

    seen = scratch.workspace / "seen"
    tab.until(seen.exists)
    assert "OF_USER=yes" in seen.read_text()
    assert "secret" not in seen.read_text()
    assert "/project/bin" not in seen.read_text()
