"""What a person can read and reach: contrast in both themes, and the layout on a phone."""

from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.requests import QUESTIONS, ask

CONTRAST = (Path(__file__).parent / "contrast.js").read_text()
# Each kind of token, and an invisible character. Old and new differ in every one.
OLD = 'class Old:\n    def one(self):\n        return "left" or 11  # before\u200b\n'
NEW = 'def fresh(two):\n    while True:\n        yield "right" + 22  # after\u200c\n'
PROMPT = "Rework the basket so that discounts, taxes and shipping are each worked out once, " * 3


def check_contrast(tab, shown):
    for scheme in ("light", "dark"):
        tab.page.emulate_media(color_scheme=scheme)
        measured = tab.page.evaluate(CONTRAST)
        assert any(shown in text for text, _ in measured)
        assert [(scheme, text, ratio) for text, ratio in measured if ratio < 4.5] == []


def test_all_text_has_a_contrast_of_four_and_a_half(
    world, daemon, tab, agent, hold, talker, scratch
):
    with talker.turn("Tidy up"):
        scratch.file("made.txt", "new\n")
        scratch.file("undone.txt", "new\n")
    talker.call("undo", turn=talker.latest()["id"], paths=[str(scratch.workspace / "undone.txt")])
    hold("false", name="broken")
    hold(name="colours").write("".join(f"\x1b[{code}mcolour{code} " for code in range(30, 38)))
    agent.open_diff(scratch.file("a.py", OLD), NEW)

    tab.open_file("a.py")
    tab.see("failed (1)")
    expect(tab.page.locator(".cm-changedText .tok-keyword").first).to_be_visible()
    check_contrast(tab, "right")
    tab.press("Side by side")
    expect(tab.page.locator(".cm-merge-a .tok-keyword").first).to_be_visible()
    check_contrast(tab, "left")
    tab.press("Reject")
    tab.see("Reason, for the model")
    check_contrast(tab, "Reason")
    tab.answer("no")
    tab.see("was rejected")
    tab.follow("Tidy up")
    tab.see("made.txt")
    check_contrast(tab, "made.txt")
    tab.open_file("made.txt")
    tab.keys.press("m")
    tab.see("Keep everything")
    tab.open_file("made.txt")
    expect(tab.page.locator(".cm-line.hunk:not(.unread)")).to_have_text("new")
    check_contrast(tab, "new")
    ask(world, "AskUserQuestion", {"questions": QUESTIONS})
    tab.follow("has a question")
    expect(tab.button("Answer")).to_be_enabled()
    check_contrast(tab, "Like grass")
    tab.open_session("colours")
    tab.see("colour37")
    check_contrast(tab, "colour30")
    daemon.stop()
    tab.see("Disconnected")
    check_contrast(tab, "Disconnected")


def test_a_phone_has_room_for_titles_and_messages_and_two_lines(open_tab, agent, talker, scratch):
    name = "source/checkout/basket_totals.py"
    with talker.turn(PROMPT):
        scratch.file("made.txt", "new\n")
    phone = open_tab(device=PHONE)
    title = phone.page.get_by_role("heading", level=1)
    phone.follow("Rework the basket")
    phone.see("made.txt")
    assert phone.page.locator(".view > header").bounding_box()["height"] < 130
    folded = title.bounding_box()["height"]
    title.tap()
    phone.until(lambda: title.bounding_box()["height"] > 2 * folded)

    phone.page.get_by_role("link", name="Back").tap()
    call = agent.open_diff(scratch.file(name, OLD), NEW)
    phone.open_file(name)
    assert title.bounding_box()["width"] > 300
    phone.press("Undo edit")
    phone.see("There is no edit to undo")
    view = phone.page.locator(".view").bounding_box()
    assert phone.page.locator(".message").bounding_box()["y"] >= view["y"] + view["height"]

    phone.press("Reject")
    phone.page.get_by_role("dialog").get_by_role("textbox").tap()
    phone.keys.type("one\ntwo")
    expect(phone.page.get_by_role("dialog").get_by_role("textbox")).to_have_value("one\ntwo")
    phone.press("Reject")
    call.rejected()
