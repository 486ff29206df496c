"""A command that was meant for the user's own file decides no preview."""

import pytest

from tests.support.review import NEW, NOTES, every_layout
from tests.support.waiting import until

# These keys are typed as the first preview opens, and so are in time on any machine.
EARLY = """
vim.api.nvim_create_autocmd("User", { pattern = "CodePreviewOpened", once = true,
  callback = function() vim.api.nvim_input(%r) end })
"""
NOW = "(vim.uv or vim.loop).hrtime() / 1e6"


def assert_undecided(review, call):
    """This report follows any decision on the same connection."""
    review.nvim.command("CodePreview gate always")
    until(lambda: review.daemon.status().get("gate"))
    assert call.is_pending()


@pytest.mark.parametrize(
    ("layout", "keys"),
    [
        *(("inline", keys) for keys in (":w<CR>", "gA", "ZZ", ":q<CR>")),
        *(("tab", keys) for keys in (":wq<CR>", ":bwipeout<CR>")),
    ],
)
def test_a_command_in_the_first_moment_decides_nothing(start_review, keys):
    review = start_review(init=EARLY % keys, guard=True)
    call = review.propose()
    until(lambda: "nothing was decided" in review.nvim.messages(), review.nvim.screen)
    assert_undecided(review, call)
    review.nvim.keys(":CodePreview<CR>")
    review.nvim.see(":w accept")
    review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW
    review.assert_tidy()


def test_quitting_in_the_first_moment_leaves_the_preview_waiting(start_review):
    review = start_review(init=EARLY % ":qa<CR>", guard=True)
    call = review.propose()
    until(lambda: not review.daemon.status()["editors"])
    assert len(review.daemon.previews()) == 1
    assert call.is_pending()


def test_the_moment_lasts_300_ms_and_counts_from_when_a_command_begins(start_review):
    noted = f"vim.cmd('autocmd User CodePreviewOpened lua _G.opened = {NOW}')\n"
    review = start_review(init=noted + EARLY % ":", guard=True)
    nvim, call = review.nvim, review.propose()
    nvim.wait_for_mode("c")
    nvim.wait_for(f"{NOW} - opened > 500")
    nvim.keys("w<CR>")
    nvim.see(":w accept")
    assert_undecided(review, call)
    nvim.keys(":q<CR>")
    assert call.rejected()

    review.wait_until_known(0)
    nvim.see_no("welcome")
    call = review.show()
    nvim.see(":w accept")
    assert nvim.lua(f"return {NOW} - opened") >= 300
    nvim.keys(":w<CR>")
    assert call.accepted() == NEW


@every_layout
def test_a_preview_never_takes_the_cursor_from_unsaved_work(review):
    nvim = review.nvim
    nvim.keys("A!<Esc>")
    nvim.see("my notes!")
    call = review.propose()
    nvim.see("(?s):CodePreview to decide.*welcome")
    nvim.keys(":w<CR>")
    notes = review.scratch.workspace / "notes.txt"
    until(lambda: notes.read_text() == NOTES.replace("notes", "notes!"), nvim.screen)
    assert_undecided(review, call)


def test_the_next_preview_follows_an_accept_but_leaves_unsaved_work_after_a_quit(review):
    nvim = review.nvim
    nvim.command("call setline(1, 'mine')")
    calls = [review.propose(f"{NEW}# {number}\n", str(number)) for number in range(3)]
    review.wait_until_known(3)
    nvim.keys(":CodePreview<CR>")
    nvim.wait_for_preview("# 0")
    nvim.keys(":w<CR>")
    nvim.wait_for_preview("# 1")
    nvim.keys(":q<CR>")
    assert calls[1].rejected()
    nvim.see("# 2")
    assert nvim.eval("bufname()") == "notes.txt"
