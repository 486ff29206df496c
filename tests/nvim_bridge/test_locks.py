"""A call is replaced while the editor is locked: no answer waits, and no error shows."""

import os
import signal

import psutil
import pytest

from tests.support.review import NEW, every_layout, new_and_existing
from tests.support.waiting import until

TEXTLOCK = """
vim.keymap.set("n", "<F6>", function()
  vim.fn.writefile({}, "locked")
  vim.wait(20000, function() return vim.fn.filereadable("unlock") == 1 end, 5)
  return ""
end, { expr = true })
"""
SECOND = NEW + "# second\n"


def command_line_window(review):
    review.nvim.keys("q:")
    review.nvim.wait_for("vim.fn.getcmdwintype() == ':'")
    yield
    review.nvim.keys(":q<CR>")


def textlock(review):
    review.nvim.keys("<F6>")
    until((review.scratch.workspace / "locked").exists)
    yield
    review.scratch.file("unlock", "")


def hit_enter(review):
    review.nvim.keys(':echo "one\\ntwo"<CR>')
    review.nvim.see("Press ENTER")
    yield
    review.nvim.keys("<CR>")


def pending_operator(review):
    review.nvim.keys("d")
    review.nvim.wait_for_mode("no")
    yield
    review.nvim.keys("<Esc>")


def long_system(review):
    os.mkfifo(fifo := review.scratch.workspace / "fifo")
    review.nvim.keys(":call system('cat fifo')<CR>")
    with fifo.open("w"):
        yield


def stopped(review):
    review.nvim.signal(signal.SIGSTOP)
    until(lambda: psutil.Process(review.nvim.pid).status() == psutil.STATUS_STOPPED)
    yield
    review.nvim.signal(signal.SIGCONT)


LOCKS = [command_line_window, textlock, hit_enter, pending_operator, long_system, stopped]


@every_layout
@new_and_existing
def test_the_replaced_call_is_answered_and_the_new_one_opens_afterwards(start_review):
    review = start_review(init=TEXTLOCK)
    for lock in LOCKS:
        review.nvim.see_no("# second")
        first = review.show()
        for _ in lock(review):
            second = review.propose(SECOND)
            assert first.rejected(), lock.__name__
            assert second.is_pending()
            assert "# second" not in review.nvim.screen()
        review.nvim.wait_for_preview("# second")
        review.nvim.keys(":w<CR>")
        assert second.accepted() == SECOND, lock.__name__
        review.assert_tidy()


@every_layout
@new_and_existing
def test_suspension_by_the_shell(start_review):
    review = start_review(shell=True)
    first = review.show()
    review.nvim.type("\x1a")
    review.nvim.see("Stopped")
    second = review.propose(SECOND)
    assert first.rejected()
    review.nvim.type("fg\r")
    review.nvim.see("# second")
    review.nvim.wait_for_preview("# second")
    review.nvim.keys(":w<CR>")
    assert second.accepted() == SECOND
    review.assert_tidy()


@pytest.mark.parametrize("lock", LOCKS)
def test_a_busy_editor_gives_an_error_and_does_nothing_later(start_review, lock):
    review = start_review(init=TEXTLOCK)
    for _ in lock(review):
        error = review.agent.tool("openFile", filePath=str(review.path)).error()
        assert "Neovim is busy" in error["message"]
    until(lambda: "result" in review.agent.tool("getOpenEditors").reply())
    assert review.nvim.eval("bufexists('app.py')") == 0
