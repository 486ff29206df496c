"""lua-language-server, which pushes its diagnostics and says nothing of a clean file."""

from tests.support.language_servers import diagnostics, enable, wait_for_diagnostics
from tools import fetch

CLEAN = "local name = 'x'\nprint(1)\nprint(name)\n"


def test_an_error_on_an_unchanged_line_is_new_and_other_files_get_none(start_review, scratch):
    path = scratch.file("main.lua", CLEAN)
    scratch.file("other.lua", "print(elsewhere)\n")
    command = [
        str(fetch.folder("lua") / "lua-language-server"),
        f"--logpath={scratch.tmp}/log",
        f"--metapath={scratch.tmp}/meta",
    ]
    review = start_review(init=enable("lua_ls", command, scratch.workspace, "lua"))
    nvim = review.nvim
    # The server reports on the old text the second time, however slowly.
    nvim.lua("require('code_preview.language_servers.judge').SECOND_SILENCE_MILLISECONDS = 60000")
    call = review.show(CLEAN.partition("\n")[2], path=path)
    wait_for_diagnostics(nvim, "2 WARN [new] Undefined global `name`")
    nvim.see("1 new warning")
    assert nvim.lua("return #vim.diagnostic.get()") == len(diagnostics(nvim)) == 1
    nvim.keys("gggX")
    wait_for_diagnostics(nvim)
    nvim.keys(":e!<CR>")
    wait_for_diagnostics(nvim, "2 WARN [new] Undefined global `name`")
    nvim.keys("gE")
    assert call.rejected()
    review.assert_tidy()
