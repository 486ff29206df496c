"""Nothing that was typed on the page is lost, and what it says of it is true."""

import pytest
from playwright.sync_api import expect

from tests.support.claude_hooks import said
from tests.support.patches import patch
from tests.support.turns import LINES, Talker, with_lines

EDITED = with_lines(_2="first")

# While `delayed` is a list, the daemon's messages wait in it.
_DELAY_MESSAGES = """
window.WebSocket = class extends WebSocket {
  constructor(...given) {
    super(...given);
    window.socket = this;
    this.addEventListener("message", (event) => {
      if (!window.delayed) return;
      event.stopImmediatePropagation();
      window.delayed.push(event.data);
    });
  }
};
window.deliver = () => {
  const all = window.delayed;
  window.delayed = null;
  for (const data of all) window.socket.dispatchEvent(new MessageEvent("message", { data }));
};
"""


@pytest.fixture
def call(agent, scratch):
    return agent.open_diff(scratch.file("a.txt", LINES), EDITED)


@pytest.fixture
def shown(daemon, open_tab, call):
    tab = open_tab(before=lambda page: page.add_init_script(_DELAY_MESSAGES))
    tab.open_file("a.txt")
    return tab


def test_typing_goes_on_through_a_merge(shown, call, scratch):
    scratch.file("a.txt", LINES + "saved\n")
    shown.append("first", " one")
    shown.page.evaluate("window.delayed = []")
    shown.keys.press("Control+Enter")
    shown.keys.type(" two")
    shown.page.evaluate("deliver()")
    shown.see("merged with changes on disk")
    shown.wait_for_file("a.txt")
    shown.keys.type(" extra")
    shown.press("Accept")
    assert call.accepted() == with_lines(_2="first one two extra") + "saved\n"


def test_what_is_typed_after_an_accept_has_left_is_kept(shown, call):
    shown.append("first", " one")
    shown.page.evaluate("window.delayed = []")
    shown.keys.press("Control+Enter")
    shown.keys.type(" two")
    assert call.accepted() == with_lines(_2="first one")
    shown.page.evaluate("deliver()")
    shown.press("Copy them")
    assert shown.until(shown.clipboard) == with_lines(_2="first one two")


def test_a_correction_that_arrived_as_the_link_broke_is_not_called_unapplied(shown, call, scratch):
    shown.append("first", "!")
    shown.page.evaluate("window.delayed = []")
    shown.press("Accept")
    scratch.file("a.txt", call.accepted())
    shown.page.evaluate("socket.close(); window.delayed = null")
    shown.see("Nothing is running")
    shown.see_no("were not applied")


@pytest.mark.parametrize("button", ["Comment", "Reject"])
def test_half_written_words_survive_escape_and_a_reload(shown, button):
    field = shown.page.locator("dialog textarea")
    shown.press(button)
    field.fill("half")
    shown.keys.press("Escape")
    shown.press(button)
    expect(field).to_have_value("half")
    field.fill("half and more")
    shown.page.reload()
    shown.wait_for_file("a.txt")
    shown.press(button)
    expect(field).to_have_value("half and more")


def test_a_kept_correction_is_offered_on_the_same_proposal_only(
    shown, daemon, call, agent, scratch
):
    shown.append("first", "!")
    shown.press("Comment")
    shown.answer("a thought")
    daemon.call("reject", id=daemon.previews()[0]["id"])
    shown.press("Copy them")
    assert shown.until(shown.clipboard) == with_lines(_2="first!")

    other = agent.open_diff(scratch.workspace / "a.txt", with_lines(_2="other"), "other")
    shown.open_file("a.txt")
    shown.see_no("this same proposal")
    shown.press("Reject")
    shown.answer("")
    assert other.rejected()
    expect(shown.page.locator(".diff")).to_have_count(0)

    again = agent.open_diff(scratch.workspace / "a.txt", EDITED, "again")
    shown.open_file("a.txt")
    shown.press("Use those corrections")
    shown.see("On line 2: a thought")
    shown.see_no("were not applied")
    shown.press("Accept")
    assert again.accepted() == with_lines(_2="first!")


def test_a_file_names_its_patch_and_its_mixed_line_endings(world, tab, scratch):
    scratch.file("a.txt", "one\r\ntwo\nthree\n")
    sections = "*** Update File: a.txt", "@@", "-three", "+3", "*** Add File: b.txt", "+new"
    given = {"tool_name": "apply_patch", "tool_input": {"command": patch(*sections)}}
    hook = Talker(world, agent="codex").start("PreToolUse", **given)
    tab.open_file("a.txt")
    tab.see("the file has mixed line endings")
    tab.see("1 of 2")
    tab.page.locator("main").get_by_role("link", name="b.txt").click()
    tab.wait_for_file("b.txt")
    tab.see("What you accept is written once all its files are decided")
    tab.press("Reject")
    tab.answer("no")
    tab.wait_for_file("a.txt")
    assert hook.is_waiting()
    tab.press("Accept")
    written = said(hook)["updatedInput"]["command"]
    assert "a.txt" in written
    assert "b.txt" not in written


def test_an_accept_on_a_closing_socket_is_said_to_have_done_nothing(shown, call):
    shown.append("first", " one")
    shown.button("Accept").evaluate("button => { window.socket.close(); button.click(); }")
    shown.see("nothing was done")
    assert call.is_pending()
    shown.wait_for_file("a.txt")
    shown.press("Accept")
    assert call.accepted() == with_lines(_2="first one")
