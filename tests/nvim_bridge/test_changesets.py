import signal

import pytest

from tests.support.changesets import FOR_ALL, FOR_THOSE_THAT_EDIT
from tests.support.waiting import until

# The picker is the test's, which shows its entries and lets Neovim go on, as a plugin's does.
PICKER = """
vim.ui.select = function(entries, options, take)
  picker = { labels = vim.tbl_map(options.format_item, entries), entries = entries, take = take }
end
function choose(text)
  local open = picker
  picker = nil
  for place, label in ipairs(open.labels) do
    if label:find(text, 1, true) then
      return vim.schedule(function() open.take(open.entries[place]) end)
    end
  end
  error(text)
end
"""


class InNeovim:
    def __init__(self, nvim):
        self.nvim = nvim
        self.labels = []

    def list(self):
        self.nvim.lua("picker = nil")
        self.nvim.keys(":CodePreview turn<CR>")
        self.labels = self.nvim.wait_for("picker and picker.labels")

    def see(self, text):
        def shown():
            # A question on the screen blocks the API.
            if text in " ".join([*self.labels, self.nvim.screen()]):
                return True
            return self.nvim.mode() == "n" and text in self.nvim.messages()

        until(shown, self.nvim.screen)

    def _decide_all(self, entry, command):
        if self.nvim.lua("return picker ~= nil"):
            self.nvim.lua("choose(...)", entry)
        else:
            self.nvim.keys(f":CodePreview {command}<CR>")

    def keep_all(self):
        self._decide_all("Keep everything", "accept-all")

    def undo_all(self, uncertain=None):
        self._decide_all("Undo everything", "reject-all")
        self.nvim.see(r"^Undo \d.*\?\s+.Y.es")
        self.confirm()
        if uncertain is not None:
            self.nvim.see("may not be this agent's work")
            self.nvim.type("y" if uncertain else "\r")
        self.nvim.see_no(r"\(Y\)es")

    def confirm(self):
        self.nvim.type("y")

    def open(self, name):
        self.nvim.lua("choose(...)", name)
        self.see_file(name)

    def see_file(self, name):
        self.nvim.see(rf"{name} .*:w keep")
        self.nvim.wait_for_preview("first")

    def comment(self, text):
        self.nvim.keys(f"28GgC{text}<CR>")
        self.nvim.see("▌ why")

    def drop_hunk(self):
        self.nvim.keys("2GgX")

    def keep_file(self):
        self.nvim.keys(":w<CR>")


@pytest.mark.parametrize("scenario", FOR_ALL + FOR_THOSE_THAT_EDIT)
def test_neovim_follows_the_rules(scenario, start_review, talker, scratch):
    nvim = start_review(init=PICKER, size=(200, 40)).nvim
    scenario(InNeovim(nvim), talker, scratch)


def test_a_slow_list_blocks_nothing_and_waits_until_typing_ends(start_review, talker, daemon):
    nvim = start_review(init=PICKER).nvim
    with talker.turn():
        talker.shell("echo a > a.txt")
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        nvim.keys(":CodePreview turn<CR>ityped")
        nvim.see("typedmy notes")
    finally:
        daemon.process.send_signal(signal.SIGCONT)
    nvim.wait_for("require('code_preview.state').turn_request.answer ~= nil")
    nvim.keys(" on ")
    nvim.see("typed on my notes")
    assert nvim.lua("return picker == nil")
    nvim.keys("<Esc>")
    assert "a.txt" in nvim.wait_for("picker and picker.labels")[0]
