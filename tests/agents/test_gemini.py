"""The real Gemini CLI. It is slow to start, so each test takes one launch through several edits."""

import signal

import pytest

from tests.agents.gemini import START_SECONDS, Gemini
from tests.agents.gemini_model import replace, write
from tests.agents.patch_reviews import see_why
from tests.agents.poem import GREEN, POEM
from tests.support.detached import stop_daemon
from tests.support.waiting import until

ESCAPE, CTRL_C, CTRL_Y = "\x1b", "\x03", "\x19"
REJECTION = "gCkeep the rhyme<CR>:CodePreview reject too bold<CR>"


@pytest.fixture
def gemini(world, nvim):
    yield Gemini(world)
    until(lambda: len(nvim.events("Opened")) == len(nvim.events("Closed")), nvim.screen)


def propose(gemini, nvim, poem, old, new):
    before = poem.read_bytes()
    gemini.ask(replace(poem.name, old, new))
    nvim.wait_for_preview(new)
    assert poem.read_bytes() == before


def wait_for_no_preview(gemini):
    until(lambda: gemini.status()["previews"] == [], gemini.terminal.screen)


def test_decisions_in_neovim_need_no_second_prompt(gemini, nvim, poem, scratch):
    gemini.converse()
    gemini.model.remarks.append("Green is fresher.")
    propose(gemini, nvim, poem, "blue", "green")
    nvim.see(r"poem\.txt.*Gemini CLI")
    see_why(nvim, "go on", "Green is fresher.")
    nvim.keys(":w<CR>")
    gemini.finish()
    assert poem.read_text() == GREEN
    until(lambda: nvim.lines() == GREEN.splitlines(), nvim.screen)

    propose(gemini, nvim, poem, "green", "pink")
    nvim.keys("$ciwvïolet<Esc>:w<CR>")
    gemini.finish()
    assert poem.read_text() == POEM.replace("blue", "vïolet")
    assert "-violets are pink\\n+violets are vïolet" in gemini.model.heard()

    propose(gemini, nvim, poem, "roses", "tulips")
    nvim.keys(REJECTION)
    gemini.finish()
    assert all(each in gemini.model.heard() for each in ("too bold", "keep the rhyme", "tulips"))
    new, dos = scratch.workspace / "new [1]" / "a.py", scratch.file("dos.txt", b"one\r\ntwo\r\n")
    gemini.ask(write(new, "print('hi')"), replace(dos, "two", "TWO"))
    nvim.wait_for_preview("print('hi')")
    assert "tulips" not in poem.read_text()
    assert not new.parent.exists()

    nvim.keys(":w<CR>")
    nvim.wait_for_preview("TWO")
    nvim.keys("othree<Esc>:w<CR>")
    gemini.finish()
    assert new.read_bytes() == b"print('hi')"
    assert dos.read_bytes() == b"one\r\nTWO\r\nthree\r\n"
    assert len(nvim.events("Opened")) == 5


def test_with_gate_agent_its_own_prompt_is_live_beside_the_preview(gemini, nvim, poem, scratch):
    scratch.file(scratch.config, 'gate = "agent"\n')
    gemini.converse()
    gemini.model.remarks.append("Grey is calmer.")
    propose(gemini, nvim, poem, "blue", "grey")
    see_why(nvim, "go on", "Grey is calmer.")
    gemini.answer(ESCAPE)
    wait_for_no_preview(gemini)
    gemini.wait_until_idle()

    # Gemini CLI tells nobody of this one, so the next prompt clears its preview.
    propose(gemini, nvim, poem, "blue", "brown")
    gemini.answer(CTRL_C)
    gemini.wait_until_idle()
    propose(gemini, nvim, poem, "blue", "green")
    assert poem.read_text() == POEM

    nvim.keys("A and tall<Esc>")
    nvim.wait_for_preview("green and tall")
    gemini.answer("1")
    gemini.finish()
    assert poem.read_text() == GREEN
    until(lambda: ":CodePreview recover" in nvim.messages(), nvim.screen)

    propose(gemini, nvim, poem, "green", "pink")
    gemini.terminal.see("Apply this change")
    stop_daemon(gemini.scratch)
    gemini.wait_until_idle()
    assert poem.read_text() == GREEN


def test_yolo_mode_is_reviewed_unless_the_gate_is_the_agents(gemini, nvim, poem, scratch):
    gemini.converse("--yolo")
    propose(gemini, nvim, poem, "blue", "green")
    nvim.keys(":w<CR>")
    gemini.finish()
    assert poem.read_text() == GREEN

    scratch.config.parent.mkdir(parents=True, exist_ok=True)
    scratch.config.write_text('gate = "agent"\n')
    gemini.ask(replace(poem, "green", "blue"))
    gemini.finish()
    assert poem.read_text() == POEM
    assert len(nvim.events("Opened")) == 1

    # This leaves yolo mode, and so Gemini CLI asks again.
    gemini.terminal.type(CTRL_Y)
    gemini.terminal.see_no(r"YOLO Ctrl")
    propose(gemini, nvim, poem, "blue", "pink")
    gemini.signal(signal.SIGKILL)
    wait_for_no_preview(gemini)
    assert poem.read_text() == POEM


def test_printing_is_reviewed_through_the_hook(gemini, nvim, poem, scratch):
    new = scratch.workspace / "new.txt"
    changes = [("blue", "green"), ("green", "pink"), ("roses", "tulips")]
    gemini.model.play(
        *(replace(poem.name, *change) for change in changes),
        write(new.name, "fresh\n"),
        replace(poem, "  roses  are red", "roses are dead"),
        write(poem, "never\n"),
    )
    gemini.start("--approval-mode", "auto_edit", "-p", "go")
    until(lambda: nvim.events("Opened"), gemini.terminal.screen, START_SECONDS)
    nvim.wait_for_preview("green")
    assert poem.read_text() == POEM
    nvim.keys(":w<CR>")

    nvim.wait_for_preview("pink")
    assert poem.read_text() == GREEN
    nvim.keys("$ciwvïolet<Esc>:w<CR>")

    nvim.wait_for_preview("tulips")
    assert poem.read_text() == POEM.replace("blue", "vïolet")
    assert "-violets are pink\\n+violets are vïolet" in gemini.model.heard()
    nvim.keys(REJECTION)

    nvim.wait_for_preview("fresh")
    assert all(each in gemini.model.heard() for each in ("too bold", "keep the rhyme"))
    assert not new.exists()
    nvim.keys("Aer<Esc>:w<CR>")

    nvim.wait_for_preview("dead")
    assert new.read_text() == "fresher\n"
    loosely_matched = nvim.lines()
    nvim.keys(":w<CR>")

    nvim.wait_for_preview("never")
    gemini.terminal.type(CTRL_C)
    gemini.terminal.see("Cancelling")
    nvim.keys(":w<CR>")
    gemini.terminal.process.wait(20)
    wait_for_no_preview(gemini)
    assert poem.read_text().splitlines() == loosely_matched
