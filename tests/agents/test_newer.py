"""The scenarios of the other agents, for OpenCode 2 and pi. Each launch goes through several."""

import json
import shlex
import sys

import pytest

from tests.agents.opencode import OpenCode2
from tests.agents.own_hooks import wait_for_exit
from tests.agents.patch_reviews import decide, see_why
from tests.agents.pi import Pi
from tests.agents.poem import GREEN, POEM
from tests.agents.test_rests import STEPS, let_through_until_interrupted
from tests.agents.test_turns import COMMAND, assert_told, review, write_project
from tests.agents.test_written import LONG_CORRECTION, assert_heard_whole

pytestmark = pytest.mark.parametrize("kind", [OpenCode2, Pi])


@pytest.fixture
def nvim(start_nvim, poem):
    return start_nvim(poem.name)


def test_accept_correct_and_reject_with_all_wiring_at_once(world, scratch, nvim, poem, kind):
    agent = kind(world)
    for options in ((), ("--user",)):
        assert scratch.cli("install", agent.name, *options).returncode == 0
    new = scratch.workspace / "new dir/é.txt"
    marked = scratch.file("marked.txt", "\ufeffone – two  \r\nend\r\n")
    steps = [
        agent.edit(poem, "blue", "green"),
        # In one reply, the second is shown only once the first is written.
        [agent.edit(poem.name, "red", "pink"), agent.edit(poem, "violets", "weeds")],
        agent.edit(poem, "not there", "x"),
        agent.write(new, "fresh\n"),
        agent.edit(marked, "one - two\nend", "three\nend"),
        agent.write("~/../project/long.txt", "short\n"),
    ]
    agent.model.remarks += ["Green is fresher.", "And pink."]
    agent.start(*["--approve"] * (kind is Pi), *agent.PRINTING, steps=steps)

    nvim.wait_for_preview("violets are green")
    see_why(nvim, "go", "Green is fresher.")
    assert poem.read_text() == POEM
    decide(nvim, "violets are green", ":w<CR>")
    nvim.wait_for_preview("pink")
    see_why(nvim, "go", "And pink.")
    decide(nvim, "pink", ":%s/pink/$\\& white/<CR>:w<CR>")
    decide(nvim, "white\nweeds", "GgCtoo wild<CR>:CodePreview reject keep the flowers<CR>")
    nvim.wait_for_preview("fresh")
    assert not new.parent.exists()
    decide(nvim, "fresh", ":%s/fresh/fresher/<CR>:w<CR>")
    decide(nvim, "three", ":w<CR>")
    decide(nvim, "short", LONG_CORRECTION)
    wait_for_exit(agent)

    assert poem.read_text() == GREEN.replace("red", "$& white")
    assert new.read_text() == "fresher\n"
    assert marked.read_bytes().decode() == "\ufeffthree\r\nend\r\n"
    assert (scratch.workspace / "long.txt").read_text().endswith("added line 3999\n")
    heard = agent.model.heard()
    for words in ("+roses are $& white", "keep the flowers", "too wild", "cannot be shown"):
        assert heard.count(words) == 1, words
    assert_heard_whole(agent.model)
    assert len(nvim.events("Opened")) == 6


def test_the_rest_an_interrupt_a_missing_hook_and_a_crash(world, scratch, daemon, nvim, poem, kind):
    agent = kind(world, asks=True) if kind is OpenCode2 else kind(world)
    assert scratch.cli("install", agent.name, "--user").returncode == 0
    # The plugin runs Python through a link, which the test can remove.
    (python := scratch.root / "python").symlink_to(sys.executable)
    (entry,) = scratch.state.glob(f"*.{agent.name}.js")
    entry.write_text(entry.read_text().replace(json.dumps(sys.executable), f'"{python}"'))
    scratch.file("wait.sh", "touch ../began; sleep 60")
    steps = [*(agent.edit(poem, *step) for step in STEPS), agent.shell("sh wait.sh")]
    alone = ["--standalone"] * (kind is OpenCode2)
    agent.start(*alone, *agent.TUI, steps=steps, through_run=False)
    let_through_until_interrupted(agent, nvim, poem, scratch, agent.interrupt)
    written = poem.read_text()

    agent.ask([agent.edit(poem, "roses", "late"), agent.edit(poem, "violets", "later")])
    nvim.wait_for_preview("late are")
    agent.interrupt()
    daemon.wait_for_previews(0)

    scratch.file("move.sh", f"rm {shlex.quote(str(python))}")
    agent.ask(agent.shell("sh move.sh"), agent.edit(poem, "roses", "unseen"), agent.shell("ls"))
    agent.finish()
    assert agent.model.heard().count("hook is missing") == 1
    python.symlink_to(sys.executable)

    agent.ask(agent.edit(poem, "roses", "orphans"))
    nvim.wait_for_preview("orphans are")
    agent.terminal.process.kill()
    daemon.wait_for_previews(0)
    assert (poem.read_text(), len(nvim.events("Opened"))) == (written, 3)


def test_a_subagents_work_is_in_the_turn_and_the_next_run_is_told(world, scratch, nvim, kind):
    write_project(scratch)
    agent = kind(world)
    assert scratch.cli("install", agent.name, "--user").returncode == 0
    delegate = "subagent", {"agent": "general", "description": "tidy", "prompt": "tidy"}
    if kind is Pi:
        delegate = agent.shell("pi --print --no-session tidy </dev/null")
    agent.model.remarks += ["I will delegate.", "Notes help."]
    agent.start(
        *agent.PRINTING, steps=[delegate, agent.write("b", "notes\n"), agent.shell(COMMAND)]
    )

    nvim.see(rf"{agent.title} > (general|subagent) ", 90)
    see_why(nvim, "go", "Notes help.")
    decide(nvim, "notes", ":q<CR>")
    wait_for_exit(agent)
    review(nvim, scratch, agent.title)
    agent.start(*agent.PRINTING, steps=[])
    assert_told(agent.model)
