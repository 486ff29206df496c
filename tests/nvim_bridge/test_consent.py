"""Only a person accepts: each of these writes a preview's buffer, and none may count."""

import pytest

from tests.support.review import NEW, both_renderers
from tests.support.waiting import until

CORRECTED = NEW.replace("welcome", "hi")
UNHURRIED = {"idle_ms": 600_000}
COUNT_WRITES = """
_G.writes = 0
vim.api.nvim_create_autocmd("BufWriteCmd", { pattern = "code-preview://*", callback = function()
  _G.writes = _G.writes + 1
end })
"""
AUTO_SAVERS = {
    "vimscript autocommand": "vim.cmd('autocmd InsertLeave * ++nested silent! write')",
    "lua autocommand": """
        vim.api.nvim_create_autocmd("InsertLeave", { nested = true, callback = function()
          vim.cmd("silent! write")
        end })""",
    "deferred": """
        vim.api.nvim_create_autocmd("InsertLeave", { callback = function()
          vim.defer_fn(function() vim.cmd("silent! write") end, 10)
        end })""",
    "scheduled": """
        vim.api.nvim_create_autocmd("InsertLeave", { callback = function()
          vim.schedule(function() vim.cmd("silent! write") end)
        end })""",
    "vimscript timer": """
        vim.cmd([[autocmd InsertLeave * call timer_start(5, {-> execute('silent! write')})]])""",
    "on leaving the command line": """
        vim.cmd('autocmd CmdlineLeave : ++nested silent! write')""",
}


def is_unsure(nvim):
    """Neovim 0.9 does not say which keys came from a mapping, so there the user is asked."""
    return nvim.api.version.minor < 10


def still_waits(review, call):
    review.nvim.wait_for("writes > 0")
    # This report follows any accept on the same connection.
    review.nvim.command("CodePreview gate always")
    until(lambda: review.daemon.status().get("gate"))
    return call.is_pending()


@pytest.mark.parametrize("saver", AUTO_SAVERS)
def test_an_automatic_write_does_not_accept(start_review, saver):
    review = start_review(init=COUNT_WRITES + AUTO_SAVERS[saver])
    call = review.show()
    review.nvim.keys("/welcome<CR>cwhi<Esc>:echo<CR>")
    assert still_waits(review, call)
    review.nvim.keys(":w<CR>")
    assert call.accepted() == CORRECTED


def test_a_remote_write_does_not_accept(start_review):
    review = start_review(init=COUNT_WRITES)
    call = review.show()
    review.nvim.command("write")
    assert still_waits(review, call)
    assert "an automatic write does not accept" in review.nvim.messages()


@both_renderers
@pytest.mark.parametrize(
    "keys", [":wall<CR>", ":silent! bufdo w<CR>", ":silent! tabdo windo w<CR>", ":make<CR><CR>"]
)
def test_a_write_typed_in_another_window_does_not_accept(start_review, keys):
    review = start_review(init="vim.o.autowriteall, vim.o.makeprg = true, 'true'")
    call = review.show()
    review.nvim.keys("/welcome<CR>cwhi<Esc>gt" + keys + ":CodePreview gate always<CR>")
    until(lambda: review.daemon.status().get("gate"), review.nvim.screen)
    assert call.is_pending()


def test_wall_in_a_preview_accepts_no_other(review):
    first, second = review.show(), review.propose(NEW + "# second\n", "second")
    review.wait_until_known(2)
    review.nvim.keys(":wall<CR>")
    assert first.accepted() == NEW
    review.nvim.wait_for_preview("# second")
    assert second.is_pending()


def test_a_doubled_write_does_not_accept_the_next_preview(start_review):
    review = start_review(options=UNHURRIED)
    first, second = review.show(), review.propose(NEW + "# second\n", "second")
    review.wait_until_known(2)
    review.nvim.keys(":w<CR>")
    assert first.accepted() == NEW
    review.nvim.see("Tester.*accepted")
    review.nvim.keys(":w<CR>")
    review.nvim.see("too late")
    assert second.is_pending()


@pytest.mark.parametrize("keys", [":w<CR>", ":q<CR>"])
def test_keys_meant_for_a_preview_that_was_just_withdrawn_do_no_harm(start_review, keys):
    review = start_review(options=UNHURRIED)
    review.show()
    following = review.propose(NEW + "# replacement\n")
    review.nvim.see("no longer pending")
    review.nvim.keys(keys + ":CodePreview<CR>")
    review.nvim.wait_for_preview("# replacement")
    assert following.is_pending()


@pytest.mark.parametrize(
    ("mapping", "keys"),
    [
        ("inoremap <Esc> <Esc>:w<CR>", "Ax<Esc>"),
        ("inoremap jk <Esc><Cmd>w<CR>", "Axjk"),
        ("inoremap ол <Esc>:w<CR>", "Axол"),
        ("inoremap <CR> <Esc>:w<CR>", "Ax<CR>"),
        ("nnoremap <F5> :wall<CR>", "Ax<Esc><F5>"),
        ("nnoremap <F5> <Cmd>wall<CR>", "Ax<Esc><F5>"),
    ],
)
def test_a_mapping_that_saves_in_passing_does_not_accept(review, mapping, keys):
    review.nvim.command(mapping)
    call = review.show()
    review.nvim.keys(keys + ":CodePreview gate always<CR>")
    until(lambda: review.daemon.status().get("gate"), review.nvim.screen)
    assert call.is_pending()
    review.nvim.keys("gA")
    assert call.accepted() == NEW.replace("+ name", "+ namex")


@pytest.mark.parametrize(
    "mapping", ["':w<CR>'", "'<Cmd>write<CR>'", "function() vim.cmd.write() end"]
)
def test_the_persons_own_save_key_accepts(start_review, mapping):
    review = start_review(init=f"vim.keymap.set('n', '<F5>', {mapping})")
    call = review.show()
    review.nvim.keys("<F5>")
    if is_unsure(review.nvim):
        review.nvim.see(r"Accept app.py\?")
        review.nvim.keys("n")
        review.nvim.keys(":CodePreview gate always<CR>")
        until(lambda: review.daemon.status().get("gate"), review.nvim.screen)
        assert call.is_pending()
        review.nvim.keys("<F5>")
        review.nvim.wait_for_mode("r?")
        review.nvim.keys("y")
    assert call.accepted() == NEW


def test_a_save_key_in_insert_mode_accepts(review):
    review.nvim.command("inoremap <F5> <Esc>:w<CR>")
    call = review.show()
    review.nvim.keys("GA!<F5>")
    if is_unsure(review.nvim):
        review.nvim.see(r"accept\? Type :w")
        review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW.replace("'bye'", "'bye'!")


@pytest.mark.parametrize("langmap", ["ЯZ,ЙQ", r"ж\;ЙЯ;\;$QZ"])
def test_langmap_applies_to_zz_and_zq(review, langmap):
    review.nvim.lua("vim.o.langmap = ...", langmap)
    call = review.show()
    review.nvim.keys("ЯЯ")
    assert call.accepted() == NEW
    review.wait_until_known(0)
    call = review.show()
    review.nvim.keys("ЯЙ")
    assert call.rejected()


def test_wall_saves_unsaved_files_and_accepts_nothing(review):
    review.nvim.command("call setline(1, 'mine') | new")
    call = review.show()
    review.nvim.keys(":wall<CR>:CodePreview gate always<CR>")
    until(lambda: review.daemon.status().get("gate"), review.nvim.screen)
    assert (review.scratch.workspace / "notes.txt").read_text().startswith("mine")
    assert call.is_pending()


def test_writing_a_copy_to_another_file_does_not_accept(review):
    call = review.show()
    review.nvim.keys(":w copy.py<CR>")
    copy = review.scratch.workspace / "copy.py"
    until(lambda: copy.exists() and copy.read_text() == NEW, review.nvim.screen)
    assert call.is_pending()


def test_accept_does_nothing_for_a_preview_out_of_sight(review):
    call = review.show()
    review.nvim.keys("gt:CodePreview accept<CR>")
    review.nvim.see("no preview is on the screen")
    assert call.is_pending()
