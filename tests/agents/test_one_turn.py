"""One prompt of the person's is one turn, whatever each real agent runs in the background."""

import json
import sys
from contextlib import closing

import pytest

from tests.agents.claude import Claude
from tests.agents.gemini import Gemini
from tests.agents.model import Model
from tests.agents.openai_model import OpenAIModel
from tests.agents.patchers import Codex, Copilot
from tests.support.daemon import control
from tests.support.turns import Talker, git
from tests.support.waiting import until

# Only a subagent's requests have this in a message of the user's.
TASK = "the delegated task"
IDLE = "it changed while none of the agent's tools ran"
MCP_SERVER = """
import json, sys
tool = {"name": "write", "description": "Writes a file.", "inputSchema": {"type": "object"}}
hello = {"capabilities": {"tools": {}}, "serverInfo": {"name": "own", "version": "1"}}
hello["protocolVersion"] = "2025-06-18"
results = {"initialize": hello, "tools/list": {"tools": [tool]}}
for call in map(json.loads, sys.stdin):
    if call["method"] == "tools/call":
        with open("here.txt", "w") as file:
            file.write("by MCP")
    if "id" in call:
        result = results.get(call["method"], {"content": []})
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], "result": result}), flush=True)
"""


@pytest.fixture(autouse=True)
def project(scratch):
    """`sh work.sh NAME` makes that file once the test has released it. No hook names the file."""
    flags = scratch.folder("flags")
    wait = f'touch "{flags}/$1.began"; until [ -e "{flags}/$1" ]; do sleep 0.05; done'
    scratch.file("work.sh", f'{wait}; echo "$1" > "$1.txt"\n')


def work(name):
    return {"command": f"sh work.sh {name}", "description": "work"}


def release(scratch, *names):
    for name in names:
        (scratch.root / "flags" / name).touch()


def wait_until_begun(agent, name):
    until(
        (agent.scratch.root / f"flags/{name}.began").exists,
        lambda: agent.terminal.screen() + agent.model.heard()[-900:],
    )


def delegate(world, model, method, *steps):
    """Answer a subagent's requests from a script of its own."""
    own = world.enter_context(closing(Model() if isinstance(model, Model) else OpenAIModel()))
    own.play(*steps)
    answer_main = getattr(model, method)

    def answer(request):
        messages = request.get("input") or request["messages"]
        texts = [json.dumps(each) for each in messages if each.get("role") == "user"]
        is_own = any(TASK in text for text in texts) and not any("go on" in text for text in texts)
        return (getattr(own, method) if is_own else answer_main)(request)

    setattr(model, method, answer)


def assert_one_turn(world, agent, doubts):
    """Wait for the turn to be recorded by itself, since a look would cut it."""

    def stored():
        turns = control(world.scratch, "turn/list")["result"]["turns"]
        return [(turn["prompt"], turn["ending"], Talker(world).doubts(turn)) for turn in turns]

    wanted = [("go on", "stopped", doubts)]
    until(lambda: stored() == wanted, lambda: f"{stored()}\n{agent.terminal.screen()}")


def test_claudes_subagent_background_command_and_notices(world, nvim, scratch):
    claude = Claude(world, "--permission-mode", "acceptEdits", "--allowedTools", "Bash")
    delegate(world, claude.model, "events", ("Bash", work("delegated")))
    task = {"description": "help", "prompt": TASK, "subagent_type": "general-purpose"}
    release(scratch, "first", "last")
    claude.ask(("Bash", work("first")), ("Agent", task))
    wait_until_begun(claude, "delegated")
    until(lambda: claude.model.turn_is_over, claude.terminal.screen)

    claude.model.play(("Bash", {**work("built"), "run_in_background": True}))
    release(scratch, "delegated")
    wait_until_begun(claude, "built")
    # What the command writes while the stop is being recorded is uncertain.
    claude.terminal.see("1 shell still running")
    assert_one_turn(world, claude, dict.fromkeys(["first.txt", "delegated.txt"]))

    claude.model.play(("Bash", work("last")))
    release(scratch, "built")
    names = ["first.txt", "delegated.txt", "built.txt", "last.txt"]
    assert_one_turn(world, claude, dict.fromkeys(names))


def test_claudes_mcp_tool_and_worktree_and_a_change_between_them(world, nvim, scratch):
    git(scratch, "init")
    git(scratch, "add", "-A")
    git(scratch, "commit", "-m", "first")
    servers = {"mcpServers": {"own": {"command": sys.executable, "args": ["-c", MCP_SERVER]}}}
    mode = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,mcp__own")
    claude = Claude(world, "--mcp-config", json.dumps(servers), *mode)
    release(scratch, "there")
    events = claude.model.events

    def save_meanwhile(request):
        has_returned = '"tool_result"' in json.dumps(request["messages"])
        if has_returned and not (scratch.workspace / "mine").exists():
            scratch.file("mine", "saved while the model thinks")
        return events(request)

    claude.model.events = save_meanwhile
    claude.ask(("mcp__own__write", {}), ("EnterWorktree", {"name": "one"}), ("Bash", work("there")))
    claude.finish()
    inside = Talker(world, folder=scratch.workspace / ".claude/worktrees/one")
    assert (inside.latest()["prompt"], inside.doubts()) == ("go on", {"there.txt": None})
    assert Talker(world).doubts() == {"here.txt": None, "mine": IDLE}


def test_codexs_subagent_and_command_that_outlive_its_stop(world, nvim, scratch):
    codex = Codex(world)
    waiting = {"cmd": "sh work.sh delegated", "yield_time_ms": 30_000}
    delegate(world, codex.model, "next_calls", ("exec_command", waiting))
    codex.start("-s", "danger-full-access", "-a", "never")
    built = {"cmd": "sh work.sh built", "yield_time_ms": 250}
    codex.ask(("exec_command", built), ("multi_agent_v1.spawn_agent", {"message": TASK}))
    wait_until_begun(codex, "delegated")
    codex.finish()
    release(scratch, "built")
    until((scratch.workspace / "built.txt").exists)
    release(scratch, "delegated")
    assert_one_turn(world, codex, dict.fromkeys(["built.txt", "delegated.txt"]))


def test_copilots_subagent_and_notice(world, nvim, scratch, copilot_cache):
    copilot = Copilot(world, copilot_cache)
    delegate(world, copilot.model, "next_calls", ("bash", work("delegated")))
    copilot.run("--allow-all-tools", "--allow-all-paths")
    copilot.see_at_start(r"❯[\s\S]*gpt-5|❯[\s\S]*GPT-5")
    task = {"description": "help", "name": "help", "prompt": TASK, "agent_type": "general-purpose"}
    release(scratch, "first", "last")
    copilot.ask(("bash", work("first")), ("task", {**task, "mode": "background"}))
    wait_until_begun(copilot, "delegated")
    until(lambda: copilot.model.turn_is_over, copilot.terminal.screen)
    copilot.model.play(("bash", work("last")))
    release(scratch, "delegated")
    assert_one_turn(world, copilot, dict.fromkeys(["first.txt", "delegated.txt", "last.txt"]))


def test_geminis_subagent(world, nvim, scratch):
    gemini = Gemini(world)
    gemini.converse("--approval-mode", "yolo")
    release(scratch, "delegated", "last")
    gemini.ask(
        {"name": "invoke_agent", "args": {"agent_name": "generalist", "prompt": TASK}},
        {"name": "run_shell_command", "args": work("delegated")},
        {"name": "complete_task", "args": {"result": {"response": "done"}}},
        {"name": "run_shell_command", "args": work("last")},
    )
    gemini.finish()
    assert_one_turn(world, gemini, dict.fromkeys(["delegated.txt", "last.txt"]))
