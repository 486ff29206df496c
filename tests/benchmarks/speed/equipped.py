"""Drawing in a Neovim with tree-sitter and a language server. Neovim ships the parser for Lua."""

import time
from contextlib import ExitStack, suppress

import psutil

from tests.benchmarks.speed import contestants
from tests.benchmarks.speed.texts import SIZES, Case
from tests.support.language_servers import PATIENCE, lua_value
from tests.support.waiting import until
from tools import fetch

CASES = [Case(size, "Lua") for size in SIZES[:2]]
# Lua's own ftplugin starts tree-sitter. The server keeps its files in the scratch home.
_INIT = """
local home = vim.env.HOME
vim.lsp.config("lua", {
  cmd = { %s, "--logpath=" .. home .. "/log", "--metapath=" .. home .. "/meta" },
  filetypes = { "lua" },
  root_dir = vim.fn.getcwd(),
})
vim.lsp.enable("lua")
"""
_IS_EQUIPPED = """
return vim.treesitter.highlighter.active[vim.api.nvim_get_current_buf()] ~= nil
  and #vim.lsp.get_clients({ bufnr = 0 }) > 0
"""


def _cpu_seconds(contestant):
    total = 0
    for process in psutil.Process(contestant.nvim.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


def _wait_for_servers(contestant):
    """Wait until its servers are idle, so that their work falls into nobody else's time."""

    def are_idle():
        before = _cpu_seconds(contestant)
        time.sleep(0.2)
        return _cpu_seconds(contestant) - before < 0.025

    until(are_idle, contestant.nvim.screen, PATIENCE)


def _warm_up(contestant):
    """Start the user's server on a file of their own, and show a first preview."""
    nvim = contestant.nvim
    contestant.world.scratch.file("own.lua", "return 1\n")
    nvim.command("edit own.lua")
    until(lambda: nvim.lua(_IS_EQUIPPED), nvim.screen, PATIENCE)
    nvim.clear()
    contestant.run(CASES[0])
    _wait_for_servers(contestant)


def measure(samples, peers, rounds):
    init = _INIT % lua_value(str(fetch.folder("lua") / "lua-language-server"))
    with ExitStack() as stack:
        ours = contestants.Ours(stack, init=init)
        everyone = {"ours": ours, **contestants.claudecode(stack, peers, init)}
        for contestant in everyone.values():
            _warm_up(contestant)
        # A preview is measured with what it is said to have.
        sample = CASES[0].sample(ours.world.scratch.workspace)
        call = ours.agent.open_diff(sample.path, sample.new)
        ours.nvim.wait_for_preview(sample.mark)
        until(lambda: ours.nvim.lua(_IS_EQUIPPED), ours.nvim.screen, PATIENCE)
        ours.nvim.keys(":w<CR>")
        call.accepted()
        ours.nvim.clear()
        _wait_for_servers(ours)
        for case in CASES * rounds:
            for name, contestant in everyone.items():
                samples.add(name, case, contestant.run(case))
                _wait_for_servers(contestant)
