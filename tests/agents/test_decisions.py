"""The real Claude Code, a fresh configuration and a plain Neovim."""

import signal

import pytest

from tests.agents.model import edit, read, write
from tests.agents.patch_reviews import see_why
from tests.agents.poem import POEM, propose_green
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def editor_ends_as_it_began(nvim, claude):
    before = nvim.snapshot()
    yield
    nvim.wait_until_as(before)
    assert claude.status()["previews"] == []
    assert len(nvim.events("Opened")) == len(nvim.events("Closed"))


def test_an_accepted_edit_is_written_and_the_open_buffer_follows(claude, nvim, poem):
    claude.model.remarks += ["First a look.", "Green is fresher."]
    propose_green(claude, nvim, poem)
    nvim.see(r"poem\.txt.*Claude Code")
    see_why(nvim, "go on", "Green is fresher.")

    nvim.type(":w\r")
    claude.finish()

    assert poem.read_bytes() == b"roses are red\nviolets are green\n"
    assert "user modified" not in claude.model.heard()
    until(lambda: nvim.lines() == ["roses are red", "violets are green"], nvim.screen)


def test_a_correction_is_what_claude_writes(claude, nvim, poem):
    propose_green(claude, nvim, poem)

    nvim.keys("$ciwvïolet<Esc>:w<CR>")
    claude.finish()

    assert poem.read_bytes() == "roses are red\nviolets are vïolet\n".encode()
    assert "user modified" in claude.model.heard()


def test_a_rejected_edit_is_not_written(claude, nvim, poem):
    propose_green(claude, nvim, poem)

    nvim.type(":q\r")

    claude.terminal.see("Rejected update to poem.txt")
    assert poem.read_text() == POEM


def test_a_new_file_and_its_folder_exist_only_after_the_accept(scratch, claude, nvim):
    path = scratch.workspace / "new [folder]" / "50% #1.py"
    claude.ask(write(path, "print('hi')"))
    nvim.wait_for_preview("print('hi')")
    assert not path.parent.exists()

    nvim.type(":w\r")
    claude.finish()

    assert path.read_bytes() == b"print('hi')"


def test_a_crlf_file_shows_one_changed_line_and_keeps_its_endings(scratch, claude, nvim):
    path = scratch.file("dos.txt", b"one\r\ntwo\r\nthree\r\n")
    claude.ask(read(path), edit(path, "two", "TWO"), edit(path, "three", "THREE"))
    nvim.wait_for_preview("TWO")
    nvim.see(r"\+1 -1")
    nvim.type(":w\r")
    nvim.wait_for_preview("THREE")
    assert path.read_bytes() == b"one\r\nTWO\r\nthree\r\n"

    nvim.keys("ofour<Esc>:w<CR>")
    claude.finish()

    assert path.read_bytes() == b"one\r\nTWO\r\nTHREE\r\nfour\r\n"


def test_each_of_three_edits_starts_from_the_result_of_the_last(claude, nvim, poem):
    changes = [("roses", "tulips"), ("red", "pink"), ("blue", "green")]
    claude.ask(read(poem), *(edit(poem, old, new) for old, new in changes))

    for shown in ("tulips are red\n", "tulips are pink\n", "pink\nviolets are green"):
        nvim.wait_for_preview(shown)
        nvim.see(r"\+1 -1")
        nvim.type(":w\r")
    claude.finish()

    assert poem.read_bytes() == b"tulips are pink\nviolets are green\n"
    assert len(nvim.events("Opened")) == 3


def test_yes_in_claudes_terminal_closes_the_preview_and_keeps_the_correction(claude, nvim, poem):
    propose_green(claude, nvim, poem)
    nvim.keys("A and tall<Esc>")
    nvim.wait_for_preview("green and tall")

    claude.answer("Yes")
    claude.finish()

    assert poem.read_bytes() == b"roses are red\nviolets are green\n"
    until(lambda: nvim.lines() == ["roses are red", "violets are green"], nvim.screen)
    assert ":CodePreview recover" in nvim.messages()


def test_no_in_claudes_terminal_closes_the_preview(claude, nvim, poem):
    propose_green(claude, nvim, poem)

    claude.answer("No")

    claude.terminal.see("Rejected update to poem.txt")
    assert poem.read_text() == POEM


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL], ids=lambda each: each.name)
def test_claude_exiting_mid_review_closes_the_preview(claude, nvim, poem, ending):
    propose_green(claude, nvim, poem)

    claude.terminal.process.send_signal(ending)
    claude.terminal.process.wait(20)

    until(lambda: claude.status()["agents"] == [])
    assert poem.read_text() == POEM
