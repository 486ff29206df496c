import pytest

from tests.support.changesets import FOR_ALL, FOR_THOSE_THAT_EDIT


class OnThePage:
    def __init__(self, tab, talker):
        self.tab = tab
        self.talker = talker
        self.see = tab.see
        self.open = tab.open_file
        self.see_file = tab.wait_for_file

    def list(self):
        self.turn = self.talker.latest()["id"]
        self.tab.page.evaluate("location.hash = ''")
        self.tab.see_no("Keep everything")
        self._go_to_the_list()

    def _go_to_the_list(self):
        self.tab.page.evaluate("hash => location.hash = hash", f"#turn/{self.turn}")
        self.tab.see("Keep everything")

    def keep_all(self):
        self._go_to_the_list()
        self.tab.press("Keep everything")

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


@pytest.mark.parametrize("scenario", FOR_ALL + FOR_THOSE_THAT_EDIT)
def test_the_page_follows_the_rules(scenario, tab, talker, scratch):
    scenario(OnThePage(tab, talker), talker, scratch)
