import os
import re
import shlex
import signal

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.daemon import command_with_holders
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
    daemon = world.daemon(
        command=command_with_holders("server.sessions.holder.merge._MOST_FRAMES", 0)
    )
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
    expect(tab.page.locator("main .tag")).to_have_text("ended")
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


def wait_for_history(tab):
    """The screen is painted first, and the history after it."""
    tab.until(lambda: "row0" in tab.terminal_text())
    tab.page.locator(".screen").click()


def swipe_down(phone):
    touch = phone.context.new_cdp_session(phone.page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 6]):
        point = {"x": 99, "y": 200 + 40 * step}
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    # Lifting the finger at speed would start a fling, which the next tap only stops.
    touch.send("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []})


def test_a_finger_and_the_paging_keys_scroll_the_history_or_the_program(daemon, open_tab, hold):
    session, phone = hold(name="long"), open_tab(device=PHONE)
    session.write("".join(f"row{number}\r\n" for number in range(500)))
    view(phone, session)
    wait_for_history(phone)
    phone.button("Page up").tap()
    phone.see_no("row499")
    phone.button("Page down").tap()
    phone.see("row499")
    top = int(phone.page.locator(".xterm-rows > div").first.inner_text().removeprefix("row"))
    swipe_down(phone)
    phone.see(f"row{top - 10}")

    session.write("\x1b[?1049hfull screen")
    phone.see("full screen")
    swipe_down(phone)
    phone.button("Page up").tap()
    phone.until(lambda: re.fullmatch(rb"(\x1b\[A){5,}\x1b\[5~", session.heard()), session.heard)
    before = len(session.heard())
    session.write("\x1b[?1000h\x1b[?1006h with a mouse")
    phone.see("with a mouse")
    swipe_down(phone)
    phone.button("Page down").tap()
    wheel = rb"(\x1b\[<64;\d+;\d+M){5,}\x1b\[6~"
    phone.until(lambda: re.fullmatch(wheel, session.heard()[before:]), session.heard)


def test_a_prompt_of_two_lines_is_one_paste_and_answers_no_question_unasked(daemon, open_tab, hold):
    session, phone = hold(name="agent"), open_tab(device=PHONE)
    session.write("\x1b[?2004hready")
    view(phone, session)
    box = phone.page.get_by_label("Prompt")
    box.tap()
    phone.keys.type("one\ntwo")
    phone.page.reload()
    expect(box).to_have_value("one\ntwo")
    phone.button("Send").tap()
    sent = b"\x1b[200~one\ntwo\x1b[201~\r"
    session.wait_for_keys(sent)
    expect(box).to_have_value("")

    session.write("\r\nGo on? [y/N] ")
    expect(phone.page.locator("main .tag")).to_have_text("waiting")
    box.fill("y")
    phone.button("Send").tap()
    phone.see("agent is waiting for an answer")
    phone.press("Cancel")
    expect(box).to_have_value("y")
    box.fill("n")
    phone.button("Send").tap()
    phone.see("agent is waiting for an answer")
    phone.press("Send anyway")
    session.wait_for_keys(sent + b"n\r")


def test_the_place_in_the_history_outlasts_another_viewer_and_an_exited_one_refits(tab, hold):
    session = hold(name="long")
    session.write("".join(f"row{number} {'x' * 60}.\r\n" for number in range(300)))
    view(tab, session)
    wait_for_history(tab)
    tab.keys.press("Shift+Enter")
    session.wait_for_keys(b"\n")
    rows = tab.page.locator(".xterm-rows > div")
    tab.keys.press("Shift+PageUp")
    tab.see_no("row299")
    top = rows.first.inner_text().split()[0]

    session.view((40, 20))
    session.wait_for_size((40, 20))
    expect(rows).to_have_count(20)
    expect(rows.first).to_have_text(f"{top} {'x' * 33}")

    session.call("kill")
    expect(rows.filter(has_text=f"{'x' * 60}.").first).to_be_visible()
    tab.page.set_viewport_size({"width": 390, "height": 760})
    expect(rows.filter(has_text=f"{'x' * 60}.")).to_have_count(0)
    expect(rows.filter(has_text=re.compile(r"^x+\.\s*$")).first).to_be_visible()


def test_a_flood_is_skipped_and_the_page_still_answers(open_tab, hold):
    session = hold("sh", "-c", "read x; yes 0123456789 | head -n 3000000; echo over; cat", name="y")
    received = []

    def count(link):
        link.on("framereceived", lambda it: isinstance(it, bytes) and received.append(len(it)))

    tab = open_tab(before=lambda page: page.on("websocket", count))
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


def test_one_is_named_renamed_and_resumed_after_a_stop_in_the_pages_colours(world, daemon, tab):
    tab.press("New session")
    asks = world.scratch.file("asks.sh", r'printf "\033]11;?\007"; exec cat -v')
    tab.page.get_by_label("Command").fill(shlex.join(["sh", str(asks)]))
    tab.page.get_by_label("Name").fill("first")
    tab.press("Start")
    tab.see("rgb:ffff/ffff/ffff")
    tab.press("Rename")
    tab.answer("second")
    expect(tab.page.locator("h1")).to_have_text("second")
    Named(world, "second").call("rename", new_name="third")
    expect(tab.page.locator("h1")).to_have_text("third")

    assert world.scratch.cli("stop", "--yes").returncode == 0
    tab.see("Disconnected")
    world.daemon(forked=True)
    tab.see_no("Disconnected")
    tab.see("Resuming runs")
    tab.page.emulate_media(color_scheme="dark")
    tab.press("Resume")
    tab.see("rgb:1212/1616/1c1c")


def test_a_viewer_gives_its_colours_and_comes_back_after_the_daemon(world, daemon, tab, hold):
    session = hold(name="lasting")
    session.write("before the crash\r\n")
    view(tab, session)
    for scheme, ground in [("light", b"ffff/ffff/ffff"), ("dark", b"1212/1616/1c1c")]:
        tab.page.emulate_media(color_scheme=scheme)
        tab.until(lambda ground=ground: session.write("\x1b]11;?\x07") or ground in session.heard())

    daemon.stop(signal.SIGKILL)
    tab.see("Disconnected")
    session.write("meanwhile\r\n")
    world.daemon(forked=True)
    tab.see("meanwhile")
    tab.keys.type("!")
    tab.until(lambda: session.heard().endswith(b"!"))
    assert world.scratch.cli("restart").returncode == 0
    session.write("after the restart\r\n")
    tab.see("after the restart")
    assert tab.terminal_text().split("\n") == ["before the crash", "meanwhile", "after the restart"]
