"""A session's buffer behaves as one of :terminal's does."""

import re

from tests.nvim_bridge.test_sessions import NORMAL, show
from tests.support.waiting import until

HABITS = """
vim.cmd([[
  set noswapfile nohidden sessionoptions+=localoptions
  autocmd TermOpen term://* tnoremap <buffer> <F3> mapped
  autocmd TermOpen * startinsert
]])
"""
TERMINALS = "len(filter(getbufinfo({'bufloaded': 1}), {_, each -> each.name =~ '^term:'}))"


def test_terminal_mappings_apply_gf_opens_beside_and_a_saved_session_reattaches(
    start_review, start_nvim, hold, scratch
):
    nvim = start_review(init=HABITS).nvim
    folder = scratch.folder("worktree")
    (folder / "b.txt").write_text("one\ntwo\nthree\n")
    session = hold(name="held", folder=str(folder))
    show(nvim, session)
    session.write("see b.txt:3 there")
    nvim.see("b.txt:3")

    nvim.keys(f"<F3>{NORMAL}?b.txt<CR>gF")

    session.wait_for_keys(b"mapped")
    nvim.wait_for("vim.fn.getline('.') == 'three'")
    nvim.see("b.txt:3 there")
    assert nvim.eval(TERMINALS) == 1
    nvim.command("mksession saved.vim")

    other = start_nvim(init=HABITS)
    other.command("source saved.vim | stopinsert")

    until(lambda: other.eval("getbufvar(winbufnr(2), 'code_preview_session')"), other.screen)
    other.see("b.txt:3 there")
    assert (other.mode(), other.eval("winnr('$')"), other.eval(TERMINALS)) == ("n", 2, 1)
    assert not re.search(r"E\d+:|code-preview:", other.messages())
    other.keys("<C-w>li<F3>")
    session.wait_for_keys(b"mapped" * 2)


def test_a_program_gets_the_editors_colours_at_its_start_and_when_they_change(start_review):
    nvim = start_review(init="vim.o.termguicolors = true").nvim
    nvim.command("highlight Normal guifg=#101010 guibg=#fafbfc")

    nvim.keys(r""":CodePreview agent sh -c 'while printf "\\033]11;?\\007"; do read a; done'<CR>""")

    nvim.see("fafa/fbfb/fcfc")
    nvim.command("highlight Normal guibg=#010203 | doautocmd ColorScheme")
    until(lambda: nvim.keys("<CR>") or "0101/0202/0303" in nvim.screen(), nvim.screen)
