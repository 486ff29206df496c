import signal

import pytest

from tests.support.changesets import FOR_ALL, FOR_SCOPES, FOR_THOSE_THAT_EDIT
from tests.support.panel import Panel
from tests.support.waiting import until


class InNeovim:
    def __init__(self, nvim):
        self.nvim = nvim
        self.panel = Panel(nvim)

    def list(self):
        self.review("turn")

    def stage_all(self):
        self.nvim.keys("gS")

    def review(self, scope):
        if self.panel.text():
            self.panel.close()
        self.nvim.keys(f":CodePreview review {scope}<CR>")
        self.panel.see("q  close")

    def see(self, text):
        def shown():
            # A question on the screen blocks the API.
            if text in self.nvim.screen():
                return True
            said = self.nvim.mode() == "n" and self.panel.text() + self.nvim.messages()
            return said and text in " ".join(said.split())

        until(shown, self.nvim.screen)

    def keep_all(self):
        self.nvim.keys(":CodePreview accept-all<CR>")

    def undo_all(self, uncertain=None):
        self.nvim.keys(":CodePreview reject-all<CR>")
        self.nvim.see(r"^Undo \d.*\?\s+.Y.es")
        self.confirm()
        if uncertain is not None:
            self.nvim.see("may not be this agent's work")
            self.nvim.type("y" if uncertain else "\r")
        self.nvim.see_no(r"\(Y\)es")

    def confirm(self):
        self.nvim.type("y")

    def open(self, name):
        self.panel.choose(name)

    def see_file(self, name):
        self.panel.at(name)

    def comment(self, text):
        self.nvim.keys(f"28GgC{text}<CR>")
        self.nvim.see("▌ why")

    def drop_hunk(self):
        self.nvim.keys("2GgX")

    def keep_file(self):
        self.nvim.keys(":w<CR>")


@pytest.mark.parametrize("scenario", FOR_ALL + FOR_SCOPES + FOR_THOSE_THAT_EDIT)
def test_neovim_follows_the_rules(scenario, start_review, talker, scratch):
    nvim = start_review(size=(200, 40)).nvim
    scenario(InNeovim(nvim), talker, scratch)


def test_a_slow_list_blocks_nothing_and_waits_until_typing_ends(start_review, talker, daemon):
    nvim = start_review().nvim
    with talker.turn():
        talker.shell("echo a > a.txt")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        nvim.keys(":CodePreview turn<CR>ityped")
        nvim.see("typedmy notes")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    nvim.wait_for("not next(require('code_preview.state').calls)")
    nvim.keys(" on ")
    nvim.see("typed on my notes")
    assert nvim.eval("tabpagenr('$')") == 1
    nvim.keys("<Esc>")
    Panel(nvim).at("a.txt")
