"""No key is stolen, and no window of the person's is touched."""

import pytest

from tests.support.review import NEW, NOTES, every_layout
from tests.support.waiting import until

PATIENT = {"idle_ms": 400, "unsaved_idle_ms": 400}
# What is typed before the proposal arrives, the mode then, the rest, and the first line after it.
TYPING = {
    "insert": ("Aab", "i", "cd<Esc>", "my notesabcd"),
    "replace": ("Rab", "R", "cd<Esc>", "abcdotes"),
    "visual": ("vl", "v", "ld", "notes"),
    "select": ("gh", "s", "X<Esc>", "Xy notes"),
    "command line": (":s/my/", "c", "your<CR>", "your notes"),
    "search": ("d/not", "c", "es<CR>", "notes"),
    "completion": ("A sec<C-n>", "ic", "!<Esc>", "my notes second!"),
}
SIDEBAR = """
vim.cmd("topleft 24vnew")
vim.bo.buftype, vim.wo.winfixwidth, vim.wo.number = "nofile", true, false
vim.api.nvim_buf_set_lines(0, 0, -1, true, { "the sidebar" })
"""
# Some builds have no parser for the help's ftplugin.
HELP = "vim.cmd('filetype plugin off'); vim.cmd.help()"
FLOAT = """
local buf = vim.api.nvim_create_buf(false, true)
vim.api.nvim_buf_set_lines(buf, 0, -1, true, { "the float" })
vim.api.nvim_open_win(buf, true, { relative = "editor", row = 0, col = 0, width = 98, height = 26 })
"""


@every_layout
def test_keys_go_where_they_were_aimed(start_review):
    review = start_review(options=PATIENT)
    nvim = review.nvim
    for name, (start, mode, rest, result) in TYPING.items():
        nvim.command("edit!")
        nvim.keys("gg0" + start)
        nvim.wait_for_mode(mode)
        call = review.propose()
        review.wait_until_known(1)
        assert nvim.mode() == mode, name
        nvim.keys(rest)
        nvim.see("welcome")
        assert nvim.eval("bufname()") == "notes.txt", name
        nvim.keys(":CodePreview<CR>")
        nvim.wait_for_preview("welcome")
        nvim.keys(":w<CR>")
        assert call.accepted() == NEW, name
        until(lambda: nvim.eval("bufname()") == "notes.txt")
        assert nvim.lines()[0] == result, name


def test_a_preview_waits_for_a_pause_in_normal_mode(start_review):
    review = start_review(options={"idle_ms": 600_000})
    review.nvim.keys("j")
    review.nvim.wait_for("vim.fn.line('.') == 2")
    review.propose()
    review.wait_until_known(1)
    review.nvim.keys("dd")
    until(lambda: review.nvim.lines() == ["my notes", "third line"])
    assert not review.nvim.events("Opened")
    review.nvim.keys(":CodePreview<CR>")
    review.nvim.wait_for_preview("welcome")


def test_a_preview_waits_for_a_recording_to_end(review):
    review.nvim.keys("qa")
    review.nvim.see("recording @a")
    review.propose()
    until(lambda: "app.py waits" in review.nvim.messages())
    review.nvim.keys("q")
    review.nvim.wait_for_preview("welcome")


@every_layout
def test_a_float_that_closes_when_it_is_left_survives(review):
    review.nvim.lua(FLOAT + "vim.cmd('autocmd WinLeave,BufLeave <buffer> close')")
    review.remember()
    review.show()
    review.nvim.keys(":q<CR>")
    review.assert_tidy()


def test_someone_typing_is_told_that_a_preview_waits(review):
    review.nvim.keys("A")
    review.nvim.wait_for_mode("i")
    review.propose()
    until(lambda: "app.py waits for :CodePreview" in review.nvim.messages())
    assert review.nvim.mode() == "i"


@every_layout
def test_a_preview_does_not_vanish_under_the_keys(review):
    review.show()
    review.nvim.keys("A # one")
    review.nvim.wait_for_preview("# one")
    review.agent.close_tab()
    review.nvim.see("no longer pending")
    review.nvim.keys(" two<Esc>")
    review.assert_tidy()
    assert review.nvim.lines() == NOTES.splitlines()
    review.nvim.keys(":CodePreview recover<CR>")
    until(lambda: "# one two" in "".join(review.nvim.lines()))


@every_layout
@pytest.mark.parametrize("only", [False, True], ids=["beside a file", "only window"])
def test_a_terminal_keeps_the_keys(review, only):
    nvim = review.nvim
    nvim.keys(f":{'' if only else 'vsplit | '}terminal cat<CR>i")
    nvim.wait_for_mode("t")
    review.remember()
    call = review.propose()
    nvim.see("welcome")
    nvim.type("typed on\r")
    nvim.see(r"(?s)typed on.*typed on")
    assert nvim.mode() == "t"
    assert call.is_pending()
    review.agent.close_tab()
    nvim.see_no("welcome")
    now = nvim.snapshot()
    assert now["current"] == review.before["current"]
    assert nvim.mode() == "t"
    sizes = [{key: win["size"] for key, win in s["windows"].items()} for s in (now, review.before)]
    assert sizes[0] == sizes[1]


@every_layout
def test_deciding_from_beside_a_terminal_returns_to_it(review):
    nvim = review.nvim
    nvim.keys(":vsplit | terminal cat<CR>i")
    nvim.wait_for_mode("t")
    call = review.propose()
    nvim.see(":CodePreview to decide|welcome")
    nvim.keys("<C-\\><C-n>:CodePreview<CR>")
    nvim.wait_for_preview("welcome")
    nvim.keys(":w<CR>")
    assert call.accepted() == NEW
    nvim.wait_for("vim.bo.buftype == 'terminal' and vim.fn.winnr('$') == 2")


def test_a_floating_preview_gives_way_to_a_terminal(review):
    nvim = review.nvim
    nvim.lua(FLOAT.replace("height = 26", "height = 5"))
    nvim.keys("<C-w>p:botright 6split | terminal cat<CR>i")
    nvim.wait_for_mode("t")
    review.propose()
    nvim.see("welcome")
    nvim.lua(FLOAT)
    nvim.keys("<C-\\><C-n>:terminal cat<CR>imine")
    nvim.wait_for("not require('code_preview.state').view")
    nvim.see("mine")
    review.wait_until_known(1)


def test_a_preview_waits_for_a_floating_terminal(review):
    nvim = review.nvim
    nvim.lua(FLOAT)
    nvim.keys(":terminal cat<CR>i")
    nvim.wait_for_mode("t")
    review.propose()
    until(lambda: "app.py waits for :CodePreview" in nvim.messages())
    nvim.keys("still mine")
    nvim.see("still mine")
    assert not nvim.events("Opened")
    nvim.keys("<C-\\><C-n>:hide<CR>")
    nvim.wait_for_preview("welcome")

    # Nor does a preview that ends take along a terminal that floats in its tab.
    nvim.lua(FLOAT)
    nvim.keys(":terminal cat<CR>i")
    nvim.wait_for_mode("t")
    review.agent.close_tab()
    nvim.wait_for("vim.wo[vim.fn.win_getid(1)].winbar:find('no longer pending')")
    nvim.keys("mine too")
    nvim.see("mine too")
    nvim.keys("<C-\\><C-n>:hide<CR>")
    nvim.wait_for("vim.fn.tabpagenr('$') == 1")


@every_layout
@pytest.mark.parametrize(
    "setup",
    [SIDEBAR, SIDEBAR + "vim.cmd.only()", FLOAT, HELP, "vim.cmd('copen')"],
    ids=["sidebar", "only a sidebar", "float", "help", "quickfix"],
)
def test_special_windows_keep_their_buffer_and_size(review, setup):
    review.nvim.lua(setup)
    review.remember()
    call = review.show()
    review.nvim.see("welcome")
    review.nvim.see("hello")
    review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW
    review.assert_tidy()


@every_layout
def test_uneven_windows_tabs_and_views_are_put_back(review):
    review.scratch.file("long.txt", "".join(f"line {n}\n" for n in range(300)))
    review.nvim.command("tabnew | tabprevious | vsplit long.txt | vertical resize 70 | 7split")
    review.nvim.command("wincmd j | normal! 150Gzt")
    review.remember()
    previous = review.nvim.eval("winnr('#')")
    for keys in (":w<CR>", ":q<CR>"):
        call = review.show()
        review.nvim.keys(keys)
        call.reply()
        review.assert_tidy()
        assert review.nvim.eval("winnr('#')") == previous


@every_layout
def test_an_unfocused_neovim_shows_the_next_diff_with_no_key(review):
    review.show()
    review.nvim.type("\x1b[O")
    review.agent.close_tab()
    review.propose(NEW.replace("welcome", "salute"))
    review.nvim.see("salute")


@every_layout
@pytest.mark.parametrize("keys", [":w<CR>", ":q<CR>"])
def test_unsaved_changes_are_named_and_survive(start_review, keys):
    review = start_review(size=(140, 30))
    nvim = review.nvim
    nvim.command("edit app.py | call setline(1, 'unsaved')")
    review.remember()
    call = review.propose()
    nvim.see("you have unsaved changes")
    nvim.keys(":CodePreview<CR>")
    nvim.wait_for_preview("welcome")
    nvim.keys(keys)
    call.reply()
    review.assert_tidy()
    review.path.write_text(NEW)
    review.agent.tool("getDiagnostics").reply()
    assert (nvim.lines()[0], nvim.eval("&modified")) == ("unsaved", 1)
