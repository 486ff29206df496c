"""Reading a change on the page: scopes, read marks, stored work, staging and rewinding."""

from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.scopes import commit, indexed
from tests.support.turns import LINES, Talker, git, with_lines


def go_to(tab, scope):
    tab.page.locator(".scopes:visible").last.get_by_role("link", name=scope).click()


def see_unread(tab, *lines):
    expect(tab.page.locator(".cm-line.unread")).to_have_text(list(lines))


def test_each_hunk_is_read_once_in_any_scope_and_then_staged(tab, talker, scratch):
    commit(scratch, **{"a.txt": LINES, "b.txt": LINES})
    git(scratch, "switch", "--create", "work")
    with talker.turn("Begin"):
        talker.shell("sed -i 's/^line 2$/first/; s/^line 28$/second/' a.txt; seq 99 > b.txt")
        talker.shell("echo {} > package-lock.json")
    go_to(tab, "Unread (")
    tab.see("1 generated or lock file")
    tab.see_no("package-lock.json")
    tab.keys.press("m")
    tab.wait_for_file("a.txt")
    see_unread(tab, "first", "second")
    tab.keys.press("m")
    see_unread(tab, "second")
    tab.page.reload()
    tab.wait_for_file("a.txt")
    see_unread(tab, "second")
    tab.keys.press("m")

    # A hunk that is taller than the screen is scrolled through before it counts as read.
    tab.wait_for_file("b.txt")
    tab.keys.press("m")
    tab.until(lambda: tab.page.locator(".diff").evaluate("pane => pane.scrollTop") > 300)
    assert "review" not in talker.files()["b.txt"]
    tab.press("Keep")
    tab.see("Keep everything")

    with talker.turn("Revise"):
        talker.shell("sed -i 's/^line 15$/third/' a.txt")
    go_to(tab, "Branch")
    tab.see("Next unread")
    tab.keys.press("m")
    tab.wait_for_file("a.txt")
    see_unread(tab, "third")
    tab.press("Stage hunk")
    tab.see("Staged")
    assert indexed(scratch, "a.txt") == with_lines(_15="third")
    go_to(tab, "Uncommitted")
    tab.press("Stage what is read")
    # `git diff` may lock the index, so it must not run while the daemon stages.
    tab.until(lambda: indexed(scratch, "b.txt") != LINES)
    assert git(scratch, "diff", "--name-only") == b""

    go_to(tab, "Branch")
    tab.press("Base")
    tab.page.get_by_label("Branch, tag or commit").fill("no/such")
    tab.press("Show")
    expect(tab.page.locator("main .empty")).to_contain_text("no/such")


def test_work_is_stored_for_every_reviewer_and_outlasts_the_daemon(
    world, daemon, tab, open_tab, talker, scratch
):
    file = scratch.file("a.txt", LINES)
    with talker.turn("Begin"):
        talker.shell("sed -i 's/^line 2$/first/; s/^line 28$/second/' a.txt")
    phone = open_tab(device=PHONE)
    for each in (tab, phone):
        each.follow("Begin")
        each.open_file("a.txt")
    tab.keys.type("xnc")
    tab.answer("why this?")
    phone.see("On line 28: why this?")
    phone.see("+1 −1")
    assert not phone.overflows()
    phone.page.get_by_role("button", name="why this?").tap()
    phone.page.get_by_role("textbox", name="Comment").fill("")
    phone.press("Save")
    tab.see_no("why this?")

    daemon.stop()
    tab.see("Disconnected")
    tab.press("Comment")
    tab.answer("written offline")
    world.daemon(forked=True)
    phone.see("On line 28: written offline")
    phone.press("Send 1 comment now")
    phone.see("1 comment will go with the next prompt")
    phone.press("Keep")
    tab.until(lambda: file.read_text() == with_lines(_28="second"))
    told = talker.prompt()
    assert (told.count("written offline"), told.count("why this?")) == (1, 0)


def test_a_notice_leads_to_its_own_turn_and_a_rewind_takes_back_the_later_ones(
    world, tab, talker, scratch
):
    file = scratch.file("a.txt", LINES)
    for number in (1, 10, 20):
        with talker.turn(f"Change line {number}"):
            talker.shell(f"sed -i 's/^line {number}$/changed/' a.txt")
    elsewhere = Talker(world, "two", "codex", scratch.folder("elsewhere"))
    with elsewhere.turn("Another project"):
        (elsewhere.folder / "b.txt").write_text("new\n")
    notices = tab.page.get_by_role("list", name="Recent").get_by_role("link")
    expect(notices).to_have_count(4)
    notices.nth(2).click()
    expect(tab.page.locator("h1")).to_have_text("Change line 10")

    go_to(tab, "From it on")
    tab.open_file("a.txt")
    tab.see("+2 −2")
    tab.follow("Change line 10")
    tab.press("Rewind from here")
    expect(tab.page.locator(".plan li")).to_contain_text(["a.txt"])
    tab.answer("wrong way")
    tab.until(lambda: file.read_text() == with_lines(_1="changed"))
    tab.press("Take back")
    tab.answer("")
    tab.until(lambda: file.read_text().count("changed") == 3)
    assert "wrong way" in talker.prompt()
