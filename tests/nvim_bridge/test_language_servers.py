"""What holds on every Neovim. tests/language_servers has the rest."""

import json
import re

from tests.support.language_servers import (
    RUFF,
    diagnostics,
    lua_value,
    overheard,
    wait_for_diagnostics,
)
from tests.support.review import NEW
from tests.support.waiting import until

START = f"""
vim.api.nvim_create_autocmd("FileType", {{ pattern = "python", callback = function()
  vim.lsp.start({{ name = "ruff", cmd = {lua_value(RUFF)}, root_dir = vim.fn.getcwd() }})
end }})
vim.g.loaded_python3_provider = 0
"""


def test_a_running_server_judges_a_proposal_or_health_says_why_not(start_review):
    review = start_review("app.py", init=START)
    nvim = review.nvim
    nvim.wait_for("(vim.lsp.get_clients or vim.lsp.get_active_clients)()[1] ~= nil")
    call = review.show(NEW + "print(missing)\n")
    if nvim.eval("has('nvim-0.10')"):
        wait_for_diagnostics(nvim, "7 ERROR [new] Undefined name `missing`")
        assert diagnostics(nvim, 1) == []
        nvim.keys("gE")
    else:
        nvim.keys(":q<CR>")
    assert call.rejected()
    review.wait_until_known(0)
    nvim.keys(":checkhealth code_preview<CR>")
    nvim.see("run now: ruff" if nvim.eval("has('nvim-0.10')") else "needs Neovim 0.10")


def test_corrections_indent_and_comment_like_a_file_that_is_not_open(start_review, scratch):
    ftplugin = scratch.home / ".config/nvim/ftplugin/python.lua"
    ftplugin.parent.mkdir(parents=True)
    ftplugin.write_text("vim.g.ftplugin_ran = true")
    review = start_review()
    nvim = review.nvim
    old = "def one():\n  return 1\n"
    call = review.show(old + "def two():\n", path=scratch.file("narrow.py", old))
    assert nvim.eval("&commentstring") == "# %s"
    nvim.keys("Goreturn 2<Esc>:w<CR>")
    assert call.accepted() == old + "def two():\n  return 2\n"
    assert nvim.lua("return vim.g.ftplugin_ran") is None
    review.assert_tidy()


def test_a_server_hears_once_of_each_change_and_of_a_removed_files_folder(start_review, scratch):
    log = scratch.root / "heard"
    init = START.replace(lua_value(RUFF), lua_value(overheard(RUFF, log)))
    nvim = start_review("app.py", init=init).nvim
    nvim.wait_for(
        "vim.tbl_get((vim.lsp.get_clients or vim.lsp.get_active_clients)(), 1, 'initialized')"
    )
    announce = "require('code_preview.language_servers.written').announce({ ... })"
    made = scratch.file("made.py", "ONE = 1\n")
    nvim.lua(announce, str(made))
    nvim.lua(announce, str(made))
    made.unlink()
    nvim.lua(announce, str(made))

    def events():
        found = map(json.loads, re.findall(r'\{[^{}]*"type": ?\d[^{}]*\}', log.read_text()))
        return [(event["uri"].rpartition("/")[2], event["type"]) for event in found]

    expected = [("made.py", 1), ("made.py", 2), ("made.py", 3), (scratch.workspace.name, 2)]
    until(lambda: events() == expected, lambda: str(events()))
