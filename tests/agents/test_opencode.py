"""OpenCode takes seconds to start, so each launch goes through several reviews."""

import pytest

from tests.agents.opencode import PATCHING_MODEL, OpenCode, edit, patch, write
from tests.agents.patch_reviews import see_why
from tests.agents.poem import GREEN, POEM
from tests.support.waiting import until

TUI, PRINTING = ("--prompt", "go"), ("run", "go")


@pytest.fixture
def nvim(start_nvim, poem):
    return start_nvim(poem.name)


def decide(nvim, shown, keys):
    nvim.wait_for_preview(shown)
    closed = len(nvim.events("Closed"))
    nvim.type(keys)
    until(lambda: len(nvim.events("Closed")) > closed, nvim.screen)


def test_accept_correct_reject_and_a_new_file_with_run_and_install(world, scratch, nvim, poem):
    new = scratch.workspace / "new dir/é.txt"
    marked = scratch.file("marked.txt", "\ufeffone\r\n")
    assert scratch.cli("install", "opencode").returncode == 0
    opencode = OpenCode(world)
    steps = [
        edit(poem, "blue", "green"),
        edit(poem, "red", "pink"),
        edit(poem, "violets", "weeds"),
        edit(poem, "not there", "x"),
        write(new, "fresh\n"),
        write(marked, "two\r\nend\r\n"),
        edit(marked, "three  \nend", "four\nend"),
    ]
    opencode.model.remarks += ["Green is fresher.", "And pink."]
    opencode.start(*PRINTING, steps=steps)

    nvim.wait_for_preview("violets are green")
    see_why(nvim, "go", "Green is fresher.")
    assert poem.read_text() == POEM
    decide(nvim, "violets are green", ":w\r")
    nvim.wait_for_preview("pink")
    see_why(nvim, "go", "And pink.")
    assert poem.read_text() == GREEN
    decide(nvim, "pink", ":%s/pink/$\\& white/\r:w\r")
    decide(nvim, "weeds", ":CodePreview reject keep the flowers\r")
    nvim.wait_for_preview("fresh")
    assert not new.parent.exists()
    decide(nvim, "fresh", ":%s/fresh/fresher/\r:w\r")
    decide(nvim, "two", ":%s/two/three/\r:w\r")
    decide(nvim, "four", ":w\r")
    opencode.finish()

    assert poem.read_text() == GREEN.replace("red", "$& white")
    assert new.read_text() == "fresher\n"
    assert marked.read_bytes().decode() == "\ufefffour\r\nend\r\n"
    heard = opencode.model.heard()
    assert heard.count("+roses are $& white") == heard.count("keep the flowers") == 1
    assert "cannot be shown" in heard
    assert len(nvim.events("Opened")) == 6


def test_a_patch_and_a_command_with_the_installed_plugin(world, scratch, daemon, nvim, poem):
    old, kept = scratch.file("old.txt", "moving\n"), scratch.file("kept.txt", "stay\n")
    assert scratch.cli("install", "opencode", "--user").returncode == 0
    opencode = OpenCode(world, model=PATCHING_MODEL)
    three_files = patch(
        *("*** Update File: poem.txt", "@@", "-violets are blue", "+violets are green"),
        *("*** Update File: kept.txt", "@@", "-stay", "+unwanted"),
        *("*** Update File: old.txt", "*** Move to: moved.txt", "@@", "-moving", "+arrived"),
    )
    command = "until [ -e go ]; do sleep 0.05; done; echo x > made.txt"
    steps = [three_files, ("bash", {"command": command, "description": "wait"})]
    opencode.start(*PRINTING, steps=steps, through_run=False)

    decide(nvim, "violets are green", ":%s/green/teal/\r:w\r")
    decide(nvim, "unwanted", ":CodePreview reject not this one\r")
    assert poem.read_text() == POEM
    decide(nvim, "arrived", ":w\r")
    until(lambda: "bash_created" in str(daemon.status()["changes"]), daemon.status)
    scratch.file("go", "")
    opencode.finish()

    assert (poem.read_text(), kept.read_text()) == (POEM.replace("blue", "teal"), "stay\n")
    assert (old.exists(), old.with_name("moved.txt").read_text()) == (False, "arrived\n")
    assert "+violets are teal" in opencode.model.heard()
    assert "not this one" in opencode.model.heard()
    assert not daemon.status()["changes"]


def test_no_second_prompt_an_interrupt_and_a_crash(world, daemon, nvim, poem):
    opencode = OpenCode(world, asks=True)
    # One reply, whose calls OpenCode starts at once. The first fails after its accept.
    at_once = [edit(poem, "blue", "green"), edit(poem, "red", "pink")]
    opencode.start(*TUI, steps=[[edit(poem, "roses", "roses"), *at_once]])
    decide(nvim, "violets are blue", ":w\r")
    decide(nvim, "violets are green", ":w\r")
    decide(nvim, "pink\nviolets are green", ":w\r")
    opencode.finish()
    written = GREEN.replace("red", "pink")
    assert poem.read_text() == written

    opencode.ask([edit(poem, "roses", "late"), edit(poem, "violets", "later")])
    nvim.wait_for_preview("late are")
    opencode.interrupt()
    daemon.wait_for_previews(0)

    opencode.ask(edit(poem, "roses", "orphans"))
    nvim.wait_for_preview("orphans are pink\nviolets")
    opencode.terminal.process.kill()
    daemon.wait_for_previews(0)
    assert (poem.read_text(), len(nvim.events("Opened"))) == (written, 5)


def test_with_gate_agent_the_review_stands_beside_its_prompt(world, scratch, daemon, nvim, poem):
    scratch.file(scratch.config, 'gate = "agent"')
    opencode = OpenCode(world, asks=True)
    steps = [
        edit(poem, "blue", "green"),
        edit(poem, "violets", "weeds"),
        edit(poem, "red", "pink"),
        edit(poem, "red", "white"),
        edit(poem, "roses", "tulips"),
    ]
    opencode.start(*TUI, steps=steps)

    opencode.terminal.see("Allow once")
    decide(nvim, "violets are green", ":w\r")
    decide(nvim, "weeds", ":CodePreview reject keep the flowers\r")
    # The correction goes back to the model, whose next edit needs no review.
    decide(nvim, "pink", ":%s/pink/white/\r:w\r")
    nvim.wait_for_preview("tulips are white")
    opencode.terminal.see(r"tulips[\s\S]*Allow once")
    opencode.terminal.type("\r")
    opencode.finish()

    daemon.wait_for_previews(0)
    assert poem.read_text() == "tulips are white\nviolets are green\n"
    assert "keep the flowers" in opencode.model.heard()
    assert "+roses are white" in opencode.model.heard()
    assert len(nvim.events("Opened")) == 4
