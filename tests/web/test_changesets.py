from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.changesets import FOR_ALL, FOR_SCOPES, FOR_THOSE_THAT_EDIT
from tests.support.turns import LINES, with_lines


class OnThePage:
    def __init__(self, tab, talker):
        self.tab = tab
        self.talker = talker
        self.see = tab.see
        self.open = tab.open_file
        self.see_file = tab.wait_for_file

    def list(self):
        self._open_list(f"#turn/{self.talker.latest()['id']}")

    def review(self, kind):
        self._open_list(f"#{kind}/{quote(str(self.talker.folder), safe='')}")

    def _open_list(self, address):
        self.address = address
        self.tab.page.evaluate("location.hash = ''")
        self.tab.see_no("Keep everything")
        self._go_to_the_list()

    def _go_to_the_list(self):
        self.tab.page.evaluate("hash => location.hash = hash", self.address)
        self.tab.see("Keep everything")

    def keep_all(self):
        self._go_to_the_list()
        self.tab.press("Keep everything")

    def stage_all(self):
        self.tab.press("Stage what is read")

    def undo_all(self, uncertain=None):
        self._go_to_the_list()
        self.tab.press("Undo everything")
        self.tab.see("Reason, for the model")
        if uncertain is not None:
            self.tab.see("may not be this agent's work")
        if uncertain:
            self.tab.page.get_by_role("checkbox").check()
        self.tab.press("Undo")

    def confirm(self):
        self.tab.press("Write")

    def comment(self, text):
        self.tab.keys.press("c")
        self.tab.answer(text)
        self.tab.see(text)

    def drop_hunk(self):
        self.tab.line("first").click()
        self.tab.press("Drop hunk")
        self.tab.see("+1 −1")

    def keep_file(self):
        self.tab.press("Keep")


@pytest.mark.parametrize("scenario", FOR_ALL + FOR_SCOPES + FOR_THOSE_THAT_EDIT)
def test_the_page_follows_the_rules(scenario, tab, talker, scratch):
    scenario(OnThePage(tab, talker), talker, scratch)


@pytest.mark.parametrize("is_opened_again", [False, True])
def test_a_comment_follows_a_file_that_changes_again(tab, talker, scratch, is_opened_again):
    scratch.file("a.txt", LINES)
    page = OnThePage(tab, talker)
    talker.prompt()
    talker.shell("sed -i 's/^line 2$/first/' a.txt")
    page.list()
    page.open("a.txt")
    page.comment("why this?")
    talker.shell("sed -i '1i on top' a.txt")
    talker.stop()

    page.list()
    tab.see("1 comment")
    if is_opened_again:
        page.open("a.txt")
        tab.see("On line 3: why this?")
    page.keep_all()
    tab.see("Kept 1 file")
    tab.see_no("were not applied")
    assert talker.prompt().count("a.txt:3:\n> first\nwhy this?") == 1


def test_a_reason_outlasts_a_refused_undo_and_goes_with_taking_one_back(tab, talker, scratch):
    file = scratch.file("a.txt", LINES)
    page = OnThePage(tab, talker)
    with talker.turn():
        talker.shell("sed -i 's/^line 2$/first/' a.txt")
    page.list()
    page.open("a.txt")
    page.comment("why this?")
    tab.append("line 1", "\nmoves it down")
    file.write_text(with_lines(_2="clash"))
    tab.press("Undo file")
    tab.answer("not wanted")
    tab.see("a.txt was left alone")
    file.write_text(with_lines(_2="first"))
    tab.press("Undo file")
    tab.answer(" at all")
    tab.see("Undid a.txt")

    tab.page.evaluate("location.hash = ''")
    tab.see_no("Keep everything")
    undo = next(turn for turn in talker.turns() if "undoes" in turn)
    tab.page.evaluate("hash => location.hash = hash", f"#turn/{undo['id']}")
    tab.see("Keep everything")
    tab.page.locator("footer .danger").click()
    tab.answer("wanted after all")
    tab.until(lambda: "first" in file.read_text())
    tab.see("Undid 1 file")
    told = talker.prompt()
    assert "Their reason: not wanted at all" in told
    assert "a.txt:2:\n> first\nwhy this?" in told
    assert "took an undo back. Their reason: wanted after all" in told


def test_corrections_to_an_undone_file_do_not_stop_keeping_the_rest(tab, talker, scratch):
    file = scratch.file("a.txt", LINES)
    page = OnThePage(tab, talker)
    with talker.turn():
        talker.shell("sed -i 's/^line 2$/first/' a.txt; echo new > b.txt")
    page.list()
    page.open("a.txt")
    tab.append("first", "!")
    tab.press("Undo file")
    tab.answer("")
    tab.wait_for_file("b.txt")
    page.keep_all()
    tab.see("Kept 1 file")
    tab.see_no("corrected")
    assert file.read_text() == LINES
    tab.press("Copy them")
    assert tab.until(tab.clipboard) == with_lines(_2="first!")


def test_a_long_turn_on_a_phone_keeps_its_place(open_tab, talker, scratch):
    with talker.turn():
        talker.shell("for n in $(seq 10 49); do seq 60 > f$n.txt; done")
    tab = open_tab(device=PHONE)
    OnThePage(tab, talker).list()
    tab.open_file("f34.txt")
    tab.see("25 of 40")
    tab.page.get_by_role("button", name="Next file").tap()
    tab.wait_for_file("f35.txt")
    tab.press("Keep")
    tab.wait_for_file("f36.txt")
    tab.see("27 of 40")
    tab.keys.press("[")
    tab.wait_for_file("f35.txt")
    tab.page.get_by_role("link", name="Back").tap()
    expect(tab.page.get_by_role("link", name="f35.txt")).to_be_in_viewport()
