"""Whatever other plugins do to a preview's windows, its changes and warnings stay in sight."""

import re

import pytest

from tests.support.review import NEW, OLD, both_renderers, every_layout
from tests.support.waiting import until

# As lualine and a Markdown renderer do, but with no OptionSet, as from within an autocommand.
TAKE_OVER = """
for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
  vim.fn.win_execute(win, "noautocmd setlocal winbar=THEIRS conceallevel=3 concealcursor=n nowrap")
  vim.fn.matchadd("Conceal", "welcome", 10, -1, { window = win })
end
vim.cmd("redraw | echo 'taken over'")
"""
OVERLAY = """
local row, column, text, position = ...
vim.api.nvim_buf_set_extmark(0, vim.api.nvim_create_namespace("renderer"), row, column, {
  virt_text = { { text } }, virt_text_pos = position,
})
"""
LABEL = """
local buf = vim.api.nvim_create_buf(false, true)
vim.api.nvim_buf_set_lines(buf, 0, -1, true, { "label" })
vim.bo[buf].bufhidden = "wipe"
return vim.api.nvim_open_win(buf, false, {
  relative = "editor", row = 1, col = 20, width = 60, height = 1,
  focusable = false, noautocmd = true,
})
"""
WARNINGS = [
    "the proposal drops the BOM",
    "line endings: CRLF on disk, LF in the proposal",
    "the proposal has no final newline",
]


def words_on(nvim):
    """The words of the rightmost windows, in one line."""
    rows = (row.rpartition("│")[2] for row in nvim.screen().splitlines())
    return " ".join(" ".join(rows).split())


@both_renderers
def test_plugins_hide_neither_the_bar_nor_a_change(review):
    nvim = review.nvim
    review.show(NEW.rstrip("\n"))
    nvim.lua(TAKE_OVER)
    nvim.see("taken over")
    for text in ("welcome", "app.py", ":w accept", "no final newline"):
        nvim.see(text)
    assert b"THEIRS" not in nvim.raw
    assert nvim.eval("&wrap")

    nvim.lua(OVERLAY, 1, 12, "#######", "overlay")
    nvim.lua(OVERLAY, 1, 0, "#" * (nvim.eval("winwidth(0)") - 20), "right_align")
    nvim.lua(OVERLAY, 1, 0, "¦", "overlay")
    nvim.see("¦   return 'welcome")

    label = nvim.lua(LABEL)
    nvim.see("^.*⚠ the proposal has no final newline *$")
    nvim.see("label")
    nvim.wait_for("vim.fn.winnr('j') ~= vim.fn.winnr()")
    nvim.lua("vim.api.nvim_win_close(..., true)", label)
    nvim.see("no final newline.*:w accept")
    nvim.keys(":q<CR>")
    review.assert_tidy()


def test_a_plugins_folds_hide_no_change(review):
    same = "same\n" * 30
    review.scratch.file("app.py", same + OLD)
    review.show(same + NEW)
    review.nvim.command("execute 'normal! zE' | 1,9fold | 31,33fold | redraw | echo 'folded'")
    review.nvim.see("folded")
    review.nvim.see("welcome")
    assert review.nvim.eval("foldclosedend(1)") == 9


@pytest.mark.parametrize("layout", ["tab", "vsplit"])
def test_narrowing_the_terminal_keeps_both_sides_whole(start_review):
    review = start_review(size=(160, 30))
    review.scratch.file("app.py", "x" * 50 + "GONE\n")
    review.show("y" * 50 + "COME\n")
    review.nvim.resize((80, 30))
    review.nvim.wait_for("vim.o.columns == 80")
    review.nvim.see_no("y{50}")
    review.nvim.see("xGONE.*yCOME")


@every_layout
def test_warnings_that_do_not_fit_are_written_out_below(start_review):
    review = start_review(size=(60, 30))
    nvim = review.nvim
    path = review.scratch.file("名" * 40 + ".py", "\ufeffa\r\nb\r\n")
    review.show("a\nb", path=path)

    def all_are_whole():
        return all(warning in words_on(nvim) for warning in WARNINGS)

    until(all_are_whole, nvim.screen)
    nvim.see("⚠ see below")
    nvim.see(r"…名+\.py")
    nvim.command("call nvim_win_close(win_getid(winnr('j')), 1)")
    nvim.wait_for("vim.fn.getwinvar(vim.fn.winnr('j'), '&winbar'):find('warnings')")
    until(all_are_whole, nvim.screen)
    nvim.keys(":q<CR>")
    review.assert_tidy()


def test_warnings_follow_the_width_and_height(start_review):
    review = start_review(size=(200, 30))
    nvim = review.nvim
    review.scratch.file("app.py", "\ufeffa\r\nb\r\n")
    review.show("a\nb")
    for size in [(30, 30), (50, 11)]:
        nvim.resize(size)
        nvim.wait_for(f"vim.o.columns == {size[0]} and vim.fn.winnr('$') == 2")
        until(lambda: re.search("warnings.*" + ".*".join(WARNINGS), words_on(nvim)), nvim.screen)
    nvim.resize((240, 30))
    nvim.see(r"app\.py.*no final newline")
    nvim.wait_for("vim.fn.winnr('$') == 1")
