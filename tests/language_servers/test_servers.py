"""When second instances start and stop, and what they may not do."""

import psutil

from tests.support.language_servers import RUFF, enable, wait_for_diagnostics
from tests.support.review import NEW
from tests.support.waiting import until

BROKEN = NEW + "print( missing )\n"
NEW_ERROR = "7 ERROR [new] Undefined name `missing`"
CLIENTS = "vim.lsp.get_clients({ _uninitialized = true })"


def servers(nvim):
    return psutil.Process(nvim.pid).children()


def test_nothing_formats_and_the_server_stops_when_idle(start_review, scratch):
    review = start_review(init=enable("ruff", RUFF, scratch.workspace))
    nvim = review.nvim
    call = review.show(BROKEN)
    wait_for_diagnostics(nvim, NEW_ERROR)
    assert nvim.lua("return vim.lsp.get_clients({ method = 'textDocument/formatting' })") == []
    asked = "return vim.lsp.get_clients()[1]:request_sync('textDocument/formatting', {}, 20000)"
    assert "is off in a preview" in nvim.lua(asked)["err"]["message"]
    (first,) = servers(nvim)
    nvim.keys(":w<CR>")
    assert call.accepted() == BROKEN

    review.show(BROKEN + "\n")
    wait_for_diagnostics(nvim, NEW_ERROR)
    assert servers(nvim) == [first]
    nvim.lua("require('code_preview.language_servers.servers').IDLE_MILLISECONDS = 1")
    nvim.keys(":q<CR>")
    until(lambda: not servers(nvim))
    review.assert_tidy()


def test_a_server_that_hangs_or_dies_holds_nothing_up(start_review, scratch):
    review = start_review(init=enable("ruff", RUFF, scratch.workspace))
    nvim = review.nvim
    call = review.show(BROKEN)
    wait_for_diagnostics(nvim, NEW_ERROR)
    (server,) = servers(nvim)
    server.suspend()
    nvim.keys("Gdd")
    nvim.see("checking…")
    nvim.keys("gE")
    nvim.see("nothing was decided")
    nvim.keys(":w<CR>")
    assert call.accepted() == NEW

    review.show(BROKEN)
    nvim.wait_for("vim.lsp.get_clients({ bufnr = 0 })[1] ~= nil")
    nvim.see("checking…")
    server.kill()
    nvim.see("ruff stopped with signal 9")
    nvim.see_no("checking…")
    nvim.keys(":q<CR>")
    review.assert_tidy()
    review.show(BROKEN)
    wait_for_diagnostics(nvim, NEW_ERROR)


def test_the_option_turns_it_off(start_review, scratch):
    review = start_review(init=enable("ruff", RUFF, scratch.workspace))
    nvim = review.nvim
    review.show(BROKEN)
    wait_for_diagnostics(nvim, NEW_ERROR)
    nvim.lua("vim.g.code_preview = { language_servers = false, idle_ms = 30 }")
    nvim.keys(":q<CR>")
    review.wait_until_known(0)
    review.show(BROKEN + "\n")
    nvim.wait_for(f"#{CLIENTS} == 0")
    nvim.keys(":checkhealth code_preview<CR>")
    nvim.see("previews are not judged")
    assert nvim.lua(f"return #{CLIENTS}") == 0
