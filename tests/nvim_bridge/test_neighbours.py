"""Previews among other plugins and Neovim's own files."""

from tests.support.review import NEW, every_layout

MEDDLERS = """
_G.meddled = {}
vim.api.nvim_create_autocmd({ "FileType", "BufWritePre", "BufWritePost", "BufReadPost" }, {
  callback = function(event)
    if vim.api.nvim_buf_get_name(event.buf):find("app.py", 1, true) then
      table.insert(_G.meddled, event.event)
      vim.api.nvim_buf_set_lines(event.buf, 0, 0, true, { "# formatted" })
    end
  end,
})
"""
DIFF_AT_CLOSE = """
_G.in_diff = {}
vim.api.nvim_create_autocmd("WinClosed", { callback = function(event)
  table.insert(_G.in_diff, vim.wo[tonumber(event.match)].diff)
end })
"""


@every_layout
def test_no_language_server_or_formatter_hears_of_a_preview(start_review):
    review = start_review(init=MEDDLERS)
    call = review.show()
    assert review.nvim.eval("[&filetype, &syntax]") == ["python", "python"]
    review.nvim.keys("Go<Esc>i# mine<Esc>:w<CR>")
    assert call.accepted() == NEW + "# mine\n"
    assert review.nvim.lua("return meddled") == []


def test_tree_sitter_highlights_where_there_is_a_parser(review):
    review.show("int main(void) { return 0; }\n", path=review.scratch.workspace / "main.c")
    has_parser = bool(review.nvim.api.api.get_runtime_file("parser/c.*", False))
    active = review.nvim.lua("return vim.treesitter.highlighter.active[vim.fn.bufnr()] ~= nil")
    assert (active, review.nvim.eval("&syntax")) == (has_parser, "" if has_parser else "c")


def test_windows_leave_diff_mode_before_they_close(start_review):
    review = start_review(layout="tab", init=DIFF_AT_CLOSE)
    call = review.show("# Title\n", path=review.scratch.workspace / "README.md")
    review.nvim.keys(":w<CR>")
    call.accepted()
    review.assert_tidy()
    assert review.nvim.lua("return in_diff") == [False, False]


@every_layout
def test_swap_and_undo_files_are_neither_met_nor_made(start_review, start_nvim):
    init = "vim.o.undofile, vim.o.undodir, vim.o.directory = true, 'side', 'side//'"
    review = start_review(init=init)
    side = review.scratch.folder("project/side")
    start_nvim("project/app.py", cwd=review.scratch.root, init="vim.o.directory = 'project/side//'")
    before = set(side.iterdir())
    assert any("app.py" in file.name for file in before)
    call = review.show()
    review.nvim.keys("Go<Esc>i# mine<Esc>:preserve<CR><Esc>:w<CR>")
    assert call.accepted() == NEW + "# mine\n"
    assert set(side.iterdir()) == before


@every_layout
def test_a_session_holds_no_preview(review, start_nvim):
    call = review.show()
    review.nvim.command("mksession")
    assert "code-preview" not in (review.scratch.workspace / "Session.vim").read_text()
    assert call.is_pending()
    restored = start_nvim("-n", "-S", "Session.vim")
    names = restored.lua("return vim.tbl_map(vim.fn.bufname, vim.api.nvim_list_bufs())")
    assert [name for name in names if name] == ["notes.txt"]


@every_layout
def test_options_that_hide_changes_do_not_apply(start_review):
    init = "vim.opt.diffopt:append({ 'iwhiteall', 'icase' }); vim.o.conceallevel = 3"
    review = start_review(init=init)
    review.scratch.file("app.py", "same\n" * 30 + "if a: b\n" + "same\n" * 30)
    review.show("same\n" * 30 + "IF  a: b\n" + "same\n" * 30)
    review.nvim.see("IF  a: b")
    assert review.nvim.eval("&diff ? diff_hlID(31, 1) : 1") != 0
    assert review.nvim.eval("&conceallevel") == 0
    review.nvim.keys(":q<CR>")
    review.assert_tidy()


def test_an_option_that_is_set_during_a_review_stays(start_review):
    review = start_review(layout="tab", init="vim.o.diffopt = 'iwhite,internal'")
    review.show()
    review.nvim.keys(":set diffopt+=vertical<CR>:q<CR>")
    review.nvim.wait_for("vim.o.diffopt == 'iwhite,internal,vertical'")


def test_no_global_key_is_mapped(world):
    nvim = world.neovim()
    keys = "return vim.tbl_map(function(map) return map.lhs end, vim.api.nvim_get_keymap(''))"
    before = nvim.lua(keys)
    world.agent(world.daemon()).open_diff(world.scratch.workspace / "a", "text\n")
    nvim.wait_for_preview("text")
    assert nvim.lua(keys) == before


def test_only_mksession_adds_to_a_session_file(review):
    nvim = review.nvim
    session = review.scratch.workspace / "Session.vim"
    review.show()
    nvim.command("mkview! view.vim")
    nvim.keys(":q<CR>")
    review.assert_tidy()
    nvim.command("mksession")
    for _ in ("written before the preview", "written during it"):
        written = session.read_text()
        if not nvim.eval("exists('b:code_preview')"):
            review.show()
        nvim.command("mkview! view.vim | mkvimrc! options.vim")
        assert session.read_text() == written
        nvim.command("mksession!")
    assert session.read_text().count("tabclose") == nvim.eval("exists('##SessionWritePost')")


@every_layout
def test_switching_buffer_and_coming_back_leaves_no_window(review):
    nvim = review.nvim
    call = review.show()
    window = nvim.api.current.window.handle
    for back in (":CodePreview<CR>", "<C-^>", "<C-o>"):
        nvim.keys(":buffer notes.txt<CR>")
        nvim.wait_for("vim.fn.bufname() == 'notes.txt' and not require('code_preview.state').view")
        nvim.keys(back)
        nvim.wait_for("vim.b.code_preview and require('code_preview.state').view ~= nil")
        assert nvim.api.current.window.handle == window
        nvim.see(":w accept")
    nvim.keys(":q<CR>")
    call.rejected()
    review.assert_tidy()
