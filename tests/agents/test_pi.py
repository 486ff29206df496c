"""What is particular to pi: other extensions, scripts, and prompts that are typed in mid-turn."""

import re

import pytest

from tests.agents.patch_reviews import decide
from tests.agents.patchers import START_SECONDS
from tests.agents.pi import Pi
from tests.agents.poem import GREEN
from tests.agents.test_all_tools import assert_surely_its_work
from tests.agents.test_requests import answer_in_terminal, on_prompt
from tests.support.requests import Queue
from tests.support.sessions import Named

# The user's own rules, and a tool that writes.
EXTENSION = """\
import { writeFileSync } from "node:fs";
export default (pi) => {
  pi.on("tool_call", async ({ input }, { ui }) => {
    if (input.path === "guarded.txt") return { block: true, reason: "It is guarded" };
    if (input.command) return { block: !(await ui.confirm("Run a command?", input.command)) };
  });
  const execute = async () => (writeFileSync("made.txt", "made"), { content: [] });
  const parameters = { type: "object", properties: {} };
  pi.registerTool({ name: "put", label: "put", description: "Puts", parameters, execute });
};
"""


@pytest.fixture
def pi(world, scratch):
    pi = Pi(world)
    scratch.file(pi.home / "extensions/own.js", EXTENSION)
    return pi


def test_a_session_with_the_users_rules_a_script_and_a_follow_up(world, scratch, nvim, poem, pi):
    script = """
        const change = (oldText, newText) =>
            tools.edit({path: "poem.txt", edits: [{oldText, newText}]});
        await Promise.all([change("blue", "green"), change("roses", "tulips")]);
    """
    pi.model.play(
        pi.write("guarded.txt", "forbidden\n"),
        ("codemode", {"code": script}),
        pi.shell("touch asked"),
    )
    done = scratch.cli("session", "start", "--detach", "pi", "-t", "+codemode", "go", env=pi.env)
    assert done.returncode == 0, done.stderr
    session = Named(world, "pi")
    queue = Queue(scratch, session.tail)

    nvim.see("forbidden", START_SECONDS)
    session.wait_for(state="waiting")
    decide(nvim, "forbidden", ":w<CR>")
    nvim.wait_for_preview("violets are green")
    terminal = session.attach()
    terminal.see("Working")
    terminal.type("then this\x1b[13;3u")
    terminal.see("Follow-up: then this")
    decide(nvim, "violets are green", "gB")

    request = queue.wait_for("Run a command?", answerable=False)
    session.wait_for(state="waiting")
    assert poem.read_text() == GREEN.replace("roses", "tulips")
    # The first ends the reply, and the second answers the follow-up, which is a new turn.
    pi.model.script += [[], pi.edit(poem, "tulips", "daisies", "green", "white")]
    answer_in_terminal(queue, request, on_prompt(terminal, "Run a command", "\r"))
    decide(nvim, "daisies", ":%s/white/gold/<CR>:w<CR>")
    session.wait_for(state="idle")

    assert poem.read_text() == "daisies are red\nviolets are gold\n"
    assert sorted(file.name for file in scratch.workspace.iterdir()) == ["asked", "poem.txt"]
    assert "It is guarded" in pi.model.heard()
    assert not terminal.has_mode(1049)


def test_a_projects_extension_needs_trust_and_reports_any_tool(world, scratch, daemon, pi):
    def is_broken():
        return re.search(r"(?m)^broken +pi +.*trust", scratch.cli("doctor", env=pi.env).stdout)

    scratch.file(".gitignore", ".pi\n")
    assert scratch.cli("install", "pi").returncode == 0
    assert is_broken()
    # Our copies of its edit tools must not bring back what the user has switched off.
    pi.model.play(pi.write("unwanted.txt", ""), ("put", {}))
    assert scratch.cli("session", "start", "--detach", "pi", "go", env=pi.env).returncode == 0
    session = Named(world, "pi")
    session.see("(?i)trust", START_SECONDS)
    session.wait_for(state="waiting")
    scratch.cli("session", "kill", "pi")
    pi.terminal = world.terminal([pi.program, "--no-builtin-tools", "go"], env=pi.env)
    pi.terminal.see("(?i)trust.*\n[\\s\\S]*enter select", START_SECONDS)
    pi.terminal.type("\r")
    pi.finish()
    pi.terminal.see("That is all")
    pi.terminal.type("/quit\r")

    assert_surely_its_work(pi, scratch)
    assert not is_broken()
