import json
import random
import shutil
import subprocess
import time

import pytest
from playwright.sync_api import expect

from server.reviewers.web import STATIC
from tests.support.browser import PHONE
from tests.support.claude_hooks import denial, edit, said
from tests.support.daemon import command_with
from tests.support.neovim import nvim_program
from tests.support.review import NEW, OLD
from tests.support.turns import LINES, Talker, with_lines

EDITED = with_lines(_2="first", _28="second")
both_layouts = pytest.mark.parametrize("layout", ["Unified", "Side by side"])


@pytest.fixture
def call(agent, scratch):
    return agent.open_diff(scratch.file("a.txt", LINES), EDITED)


@pytest.fixture
def shown(tab, call, layout):
    tab.open_file("a.txt")
    if layout == "Side by side":
        tab.press(layout)
    return tab


def hook_for(world, scratch):
    given = edit(scratch.file("app.py", OLD))
    return Talker(world).start("PreToolUse", tool_name="Edit", tool_input=given)


@both_layouts
def test_a_diff_is_highlighted_marked_and_folded(tab, agent, scratch, layout):
    old = OLD + "".join(f"x{number} = {number}\n" for number in range(40))
    agent.open_diff(scratch.file("app.py", old), old.replace("hello", "welcome"))
    tab.open_file("app.py")
    if layout == "Side by side":
        tab.press(layout)

    expect(tab.page.locator(".cm-editor")).to_have_count(1 if layout == "Unified" else 2)
    expect(tab.page.locator(".cm-merge-b .cm-changedText")).to_have_text("welcome")
    expect(tab.page.locator(".cm-merge-b .tok-keyword").first).to_have_text("def")
    tab.see_no("x30 = 30")
    tab.page.get_by_text("unchanged lines").last.click()
    tab.see("x30 = 30")


def test_an_untouched_proposal_comes_back_exactly(tab, agent, scratch):
    texts = ["\ufeffone\r\ntwo", "a\r\nb\nc\rd\n", "", "\n", "\U0001f600\0"]
    for number, text in enumerate(texts):
        call = agent.open_diff(scratch.file(f"{number}.txt", "old\n"), text)
        tab.open_file(f"{number}.txt")
        tab.press("Accept")
        assert call.accepted() == text
        tab.see("Nothing is running")


def test_a_correction_keeps_the_files_form(tab, agent, scratch):
    call = agent.open_diff(scratch.file("a.txt", "old\r\n"), "\ufeffone\r\ntwo")
    tab.open_file("a.txt")
    tab.see("adds a BOM")
    tab.append("one", "!\nand")
    tab.press("Accept")
    assert call.accepted() == "\ufeffone!\r\nand\r\ntwo"


@both_layouts
def test_by_mouse_a_hunk_is_dropped_and_another_corrected(shown, call):
    shown.page.get_by_role("button", name="Drop this hunk").first.click()
    shown.append("second", " thoughts")
    shown.see("+1 −1")
    shown.press("Accept")
    assert call.accepted() == with_lines(_28="second thoughts")


@both_layouts
def test_by_keyboard_alone(shown, call):
    shown.page.locator(".diff").focus()
    for key in "xunxpe":
        shown.keys.press(key)
    shown.keys.type("rex ")
    shown.keys.press("Escape")
    shown.keys.press("l")
    shown.keys.press("Control+Enter")
    assert call.accepted() == with_lines(_2="rex first")


def test_by_touch_on_a_phone_with_nothing_wider_than_the_screen(open_tab, daemon, agent, scratch):
    name = f"{'a_long_folder_name/' * 4}{'n' * 80}.txt"
    call = agent.open_diff(scratch.file(name, LINES), EDITED.replace("second", "wide" * 80))
    tab = open_tab(device=PHONE)
    assert not tab.overflows()
    tab.page.get_by_role("link", name="waits for").tap()
    tab.wait_for_file(name)
    assert not tab.overflows()
    tab.page.get_by_role("button", name="Drop this hunk").last.tap()
    tab.button("Accept").tap()
    assert call.accepted() == with_lines(_2="first")


def test_an_open_page_holds_a_hook_and_its_words_reach_the_model(world, tab, scratch):
    hook = hook_for(world, scratch)
    tab.open_file("app.py")
    tab.page.locator(".cm-lineNumbers").get_by_text("2", exact=True).click()
    tab.answer("too formal")
    tab.append("def greet", "\n# moves it down")
    tab.see("too formal")
    tab.press("Reject")
    tab.answer("keep hello")

    reason = denial(hook)
    assert "rejected the change to app.py: keep hello" in reason
    assert "app.py:2 of the proposal:\n>     return 'welcome ' + name\ntoo formal" in reason


def test_a_hook_waits_only_in_a_turn_that_has_had_a_page(world, open_tab, scratch):
    daemon = world.daemon(command=command_with("server.gate.waiting.ORPHAN_SECONDS", 0.2))
    tab = open_tab()
    hook = hook_for(world, scratch)
    tab.open_file("app.py")
    tab.press("Accept")
    assert said(hook).keys() == {"hookEventName", "updatedInput"}

    Talker(world).stop()
    hook = hook_for(world, scratch)
    daemon.wait_for_previews(1)
    tab.page.close()
    assert "Neovim or page has closed" in denial(hook)
    assert "Neovim or page has closed" in denial(hook_for(world, scratch))
    Talker(world).prompt()
    assert hook_for(world, scratch).answer() == {}


def test_dropping_everything_rejects(shown, call):
    for _ in range(2):
        shown.page.get_by_role("button", name="Drop this hunk").first.click()
    shown.press("Accept")
    assert call.rejected()
    shown.see("a.txt was rejected")
    shown.see_no("Your corrections")


def test_a_decision_elsewhere_closes_it_and_keeps_the_corrections(shown, daemon, call):
    shown.append("first", " of mine")
    shown.press("Reject")
    daemon.call("accept", id=daemon.previews()[0]["id"])

    shown.see("a.txt was accepted from the command line")
    expect(shown.page.locator(".diff, dialog[open]")).to_have_count(0)
    shown.page.reload()
    shown.press("Copy them")
    assert shown.until(shown.clipboard) == EDITED.replace("first", "first of mine")
    shown.press("Discard")
    shown.see_no("were not applied")


def test_a_decision_here_closes_it_in_neovim_and_another_browser(
    world, tab, open_tab, agent, scratch
):
    # pynvim cannot share a thread with Playwright.
    nvim, other = world.terminal([nvim_program(), "--clean"]), open_tab()
    call = agent.open_diff(scratch.file("app.py", OLD), NEW)
    nvim.see("welcome")
    for each in (tab, other):
        each.open_file("app.py")
    tab.press("Accept")
    assert call.accepted() == NEW
    other.see("app.py was accepted from the web page")
    nvim.see_no("welcome")


def test_corrections_and_comments_survive_a_reload(shown, call):
    shown.append("first", "!")
    shown.press("Comment")
    shown.answer("a thought")
    shown.append("second", "?")
    shown.page.reload()
    shown.wait_for_file("a.txt")
    shown.see("a thought")
    shown.press("Accept")
    assert call.accepted() == with_lines(_2="first!", _28="second?")
    shown.see("Nothing is running")
    shown.see_no("were not applied")


def test_a_file_that_changed_on_disk_needs_a_second_yes(shown, call, scratch):
    scratch.file("a.txt", "newer\n")
    shown.press("Accept")
    shown.see("Forcing overwrites")
    shown.keys.press("Enter")
    shown.see_no("Forcing overwrites")
    shown.see("a.txt was changed on disk")
    shown.page.reload()
    shown.wait_for_file("a.txt")
    shown.see("a.txt was changed on disk")
    assert call.is_pending()
    shown.press("Accept")
    shown.see("Forcing overwrites")
    shown.press("Accept anyway")
    assert call.accepted() == EDITED


def test_a_double_click_does_not_accept_the_next_and_an_arrival_takes_no_view(
    open_tab, call, agent, scratch
):
    shown = open_tab(before=lambda page: page.clock.install())
    shown.open_file("a.txt")
    second = agent.open_diff(scratch.workspace / "b.txt", "new\n", "second")
    shown.see("b.txt")
    shown.wait_for_file("a.txt")
    shown.page.clock.pause_at(4_000_000_000)
    box = shown.button("Accept").bounding_box()
    shown.press("Accept")
    expect(shown.page.get_by_role("heading", level=1)).to_have_text("b.txt")
    shown.page.mouse.click(box["x"] + 9, box["y"] + 9)
    shown.keys.press("Control+Enter")
    shown.page.clock.resume()
    shown.wait_for_file("b.txt")
    assert (call.accepted(), second.is_pending()) == (EDITED, True)


def test_a_large_file_keeps_its_hunks_apart(tab, agent, scratch):
    old = "".join(f"line {number}\n" for number in range(50_000))
    call = agent.open_diff(scratch.file("big.txt", old), old.replace("00\n", "00 changed\n"))
    tab.open_file("big.txt")
    tab.see("+499 −499")
    tab.keys.press("x")
    tab.see("+498 −498")
    tab.press("Accept")
    assert call.accepted() == old.replace("00\n", "00 changed\n").replace(" changed", "", 1)


def test_tab_indents_and_an_edit_can_be_undone_in_the_other_layout_or_reset(shown, call):
    shown.append("first", "\n")
    shown.keys.press("Tab")
    shown.keys.type("exit 1")
    shown.keys.press("Escape")
    for key, counts in [
        ("x", "+1 −1"),
        ("l", "+1 −1"),
        ("u", "+3 −2"),
        ("0", "+2 −2"),
        ("u", "+3"),
    ]:
        shown.keys.press(key)
        shown.see(counts)
    shown.press("Accept")
    assert call.accepted() == with_lines(_2="first\n    exit 1", _28="second")


def test_the_key_for_a_new_tab_accepts_nothing(shown, call):
    shown.page.locator("nav").get_by_role("link", name="a.txt").focus()
    with shown.context.expect_page():
        shown.keys.press("Control+Enter")
    assert call.is_pending()


@pytest.mark.parametrize("ending", ["another tab", "rejection", "half a reason"])
def test_what_no_decision_carried_is_kept(shown, daemon, call, ending):
    other = shown.context.new_page()
    other.goto(shown.page.url)
    expect(other.locator("footer .solid")).to_be_enabled()
    if ending == "half a reason":
        shown.press("Reject")
        shown.page.get_by_label("Reason").fill("of mine")
        daemon.call("accept", id=daemon.previews()[0]["id"])
    else:
        shown.append("first", " of mine")
    if ending == "another tab":
        other.locator("footer .solid").click()
    elif ending == "rejection":
        shown.press("Reject")
        shown.answer("")
    call.reply()
    other.close()
    shown.press("Copy comments" if ending == "half a reason" else "Copy them")
    assert "of mine" in shown.until(shown.clipboard)


def test_a_hunk_out_of_view_is_shown_before_it_is_dropped(tab, agent, scratch):
    old = "".join(f"line {number}\n" for number in range(900))
    agent.open_diff(scratch.file("a.txt", old), old.replace("0\n", "0 changed\n"))
    tab.open_file("a.txt")
    tab.see("Tester in project")
    tab.page.locator(".diff").evaluate("pane => pane.scrollTo(0, 9000)")
    tab.press("Drop hunk")
    tab.see("Once more drops it")
    expect(tab.line("line 0 changed")).to_be_in_viewport()
    tab.press("Drop hunk")
    tab.see("+89 −89")


_CHECK_CHANGES = """
import { readFileSync } from "node:fs";
import { changes } from "./src/diff/changes.js";
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(([a, b]) =>
  changes(a, b).reduceRight(
    (text, it) => text.slice(0, it.fromA) + b.slice(it.fromB, it.toB) + text.slice(it.toA), a))));
"""


def test_the_changes_that_are_shown_always_lead_to_the_proposal(scratch):
    chance, pairs = random.Random(1), []
    for _ in range(300):
        kinds = chance.choice([2, 50, 10**6])

        def some(most, kinds=kinds):
            return [
                f"{'x' * 30} {chance.randrange(kinds)}\n" for _ in range(chance.randrange(most))
            ]

        new = [*(old := some(600))]
        for _ in range(chance.randrange(8)):
            at, most = chance.randrange(len(new) + 1), chance.choice([3, 200])
            new[at : at + chance.randrange(most)] = some(most)
        pairs.append(["".join(lines)[: chance.choice([None, -1])] for lines in (old, new)])

    command = [shutil.which("node"), "--input-type=module", "--eval", _CHECK_CHANGES]
    where = {"cwd": STATIC.with_name("page"), "env": scratch.environ()}
    printed = subprocess.check_output(command, **where, input=json.dumps(pairs).encode())
    assert json.loads(printed) == [new for _, new in pairs]


def test_drafts_are_pruned_after_thirty_days_and_a_damaged_one_is_passed_over(tab):
    draft, now, day = {"version": 1, "text": "mine\n", "comments": []}, time.time(), 24 * 3600
    ages = {"fresh": {"time": now - 29 * day}, "stale": {"time": now - 31 * day}, "undated": {}}
    stored = {f"draft:#preview/{n}": json.dumps({**draft, "path": n, **ages[n]}) for n in ages}
    tab.page.evaluate("it => Object.assign(localStorage, it) && null", {**stored, "draft:x": "{"})
    tab.page.reload()

    tab.see("corrections to fresh")
    tab.see("corrections to undated")
    left = tab.page.evaluate("({...localStorage})")
    assert "draft:#preview/stale" not in left
    assert json.loads(left["draft:#preview/undated"])["time"] >= int(now)


def test_corrections_to_a_merge_survive_a_reload(shown, call, scratch):
    scratch.file("a.txt", LINES + "saved\n")
    shown.press("Accept")
    shown.see("merged with changes on disk")
    shown.append("first", "!")
    shown.page.reload()
    shown.see("merged with changes on disk")
    shown.see("first!")
    shown.see("+2 −2")


def test_the_page_reports_which_preview_is_in_view(daemon, open_tab, call):
    frames = []

    def keep(frame):
        frames.append(frame)

    tab = open_tab(before=lambda page: page.on("websocket", lambda it: it.on("framesent", keep)))
    tab.open_file("a.txt")
    tab.follow("code-preview")

    def reported():
        return [json.loads(frame)["params"]["id"] for frame in frames if '"looking"' in frame]

    tab.until(lambda: reported() == [None, daemon.previews()[0]["id"], None], reported)
