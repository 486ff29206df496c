"""What is particular to OpenCode 2: its prompts, its rules and its shared service."""

import json
import subprocess
from pathlib import Path

import pytest

from server.agents import opencode
from tests.agents.opencode import PATCHING_MODEL, OpenCode, OpenCode2, patch
from tests.agents.own_hooks import wait_for_exit
from tests.agents.patch_reviews import decide
from tests.agents.pi import NODE
from tests.agents.poem import GREEN, POEM
from tests.agents.test_all_tools import assert_surely_its_work, server
from tests.agents.test_requests import LASTING, answer_in_terminal, on_prompt
from tests.support.requests import QUESTIONS, Queue

__all__ = ["server"]


@pytest.fixture
def nvim(start_nvim, poem):
    return start_nvim(poem.name)


def test_requests_and_with_gate_agent_a_review_beside_its_prompt(world, scratch, nvim, poem):
    scratch.file(scratch.config, 'gate = "agent"')
    rules = {"bash": {"*": "ask", "ls": "allow", "rm *": "deny"}, "edit": "ask"}
    agent = OpenCode2(world, permission=rules)
    ask = "question", {"questions": QUESTIONS[:1]}
    commands = ("ls", "touch roses", "touch tulips", "rm roses", "mkdir weeds", "mkdir beds")
    edits = [agent.edit(poem, "blue", colour) for colour in ("black", "pink", "green")]
    steps = [*edits, *map(agent.shell, commands), ask, agent.shell(LASTING)]
    agent.start(*agent.TUI, steps=steps)
    queue = Queue(scratch, agent.terminal.screen)

    agent.terminal.see("Allow once")
    decide(nvim, "black", ":CodePreview reject too dark<CR>")
    # The correction goes back to the model, whose next edit needs no review.
    decide(nvim, "pink", ":%s/pink/green/<CR>:w<CR>")
    assert scratch.cli("accept", queue.wait_for("touch roses")["id"], "--always").returncode == 0
    queue.decide(queue.wait_for("mkdir weeds"), "refuse", reason="No weeds")
    queue.decide(queue.wait_for("mkdir beds"), "approve")
    question = queue.wait_for("Which colour?", answerable=False)
    answer_in_terminal(queue, question, on_prompt(agent.terminal, "Like grass", "\r"))
    press = on_prompt(agent.terminal, "Allow once", "\r")
    answer_in_terminal(queue, queue.wait_for("over"), press)
    scratch.file("over", "")
    agent.finish()

    made = {file.name for file in scratch.workspace.iterdir()}
    assert made & {"roses", "tulips", "weeds", "beds"} == {"roses", "tulips", "beds"}
    assert (poem.read_text(), len(nvim.events("Opened"))) == (GREEN, 2)
    for words in ("too dark", "+violets are green", "No weeds", '="Green"'):
        assert words in agent.model.heard()


def test_the_shared_service_serves_two_projects_by_the_users_rules(world, scratch, nvim, poem):
    rules = {"edit": {"*": "ask", "*guarded.txt": "deny"}}
    agent = OpenCode2(world, model=PATCHING_MODEL, permission=rules)
    other = scratch.file(scratch.folder("other") / "poem.txt", POEM)
    second = world.neovim(other, cwd=other.parent)
    assert scratch.cli("install", "opencode", "--user").returncode == 0
    stop = [agent.program, "service", "stop"]
    world.callback(subprocess.run, stop, env=scratch.environ(agent.env), check=True)
    # The service keeps the variables of the launch that started it.
    agent.env["NVIM"] = nvim.eval("v:servername")

    def recolour(*more):
        lines = "*** Update File: poem.txt", "@@", "-violets are blue", "+violets are green"
        return "patch", patch(*lines, *more)[1]

    guarded = "patch", patch("*** Add File: guarded.txt", "+forbidden")[1]
    steps = [guarded, recolour("*** Add File: new.txt", "+unwanted")]
    agent.start(*agent.PRINTING, steps=steps, through_run=False)
    decide(nvim, "forbidden", ":w<CR>")
    decide(nvim, "violets are green", ":%s/green/teal/<CR>:w<CR>")
    decide(nvim, "unwanted", ":CodePreview reject not this one<CR>")
    wait_for_exit(agent)
    assert "not this one" in agent.model.heard()

    agent.start(*agent.PRINTING, steps=[recolour()], through_run=False, cwd=other.parent)
    decide(second, "violets are green", ":w<CR>")
    wait_for_exit(agent)

    assert (poem.read_text(), other.read_text()) == (POEM.replace("blue", "teal"), GREEN)
    assert sorted(file.name for file in scratch.workspace.iterdir()) == ["poem.txt"]
    assert len(nvim.events("Opened")) == 3


# Loads the plugin once in a folder's old instance, and twice in its new one. The new one then
# gets two edits, and the first is still waiting for the event of its call when the second comes.
AFTER_A_RELOAD = """
import { EventEmitter, on } from "node:events";
import { setImmediate } from "node:timers/promises";
const [, module, script] = process.argv;
const { start } = await import(module);
const commands = new Proxy({}, { get: (_, event) => ["/bin/sh", script, event] });
const wiring = { script, commands, editTools: ["edit"], ignoredTools: [] };
const bus = new EventEmitter();
const event = { async *subscribe() { for await (const [each] of on(bus, "event")) yield each; } };
const load = (hooks) => {
  const hook = async (name, handler) => (hooks[name] ??= []).push(handler);
  const parts = { tool: { hook }, permission: { hook }, session: { hook, get: async () => ({}) } };
  return start({ location: { directory: "/" }, event, ...parts }, wiring);
};
const hooks = {};
for (const instance of [{}, hooks, hooks]) await load(instance);
const edit = async (id) => {
  const call = { tool: "edit", sessionID: "s", id, input: { path: "a" } };
  for (const handler of hooks["execute.before"]) await handler(call);
  for (const handler of hooks["execute.after"]) await handler({ ...call });
};
const tell = (id) => {
  bus.emit("event", { type: "session.tool.called", data: { sessionID: "s", id } });
  return setImmediate();
};
const first = edit("first");
await setImmediate();
await tell("second");
await Promise.all([first, edit("second"), setImmediate("first").then(tell)]);
"""


def test_after_a_reload_each_edit_comes_to_the_hook_once_and_in_order(scratch):
    """The real service cannot be made to keep to this timing, so a script stands for it."""
    hook = scratch.file("hook.sh", '{ cat; echo; } >> "$1"')
    module = Path(opencode.__file__).with_name("version2.js").as_uri()
    command = [NODE / "node", "--input-type=module", "-e", AFTER_A_RELOAD, module, hook]

    subprocess.run(command, cwd=scratch.workspace, env=scratch.environ(), check=True)

    payloads = (scratch.workspace / "tool.execute.before").read_text().splitlines()
    assert [json.loads(each)["callID"] for each in payloads] == ["first", "second"]


def test_a_projects_plugin_from_version_1_reports_any_tool(world, scratch, daemon, server):
    local = {"type": "local", "command": [server["command"], *server["args"]]}
    scratch.file("opencode.json", json.dumps({"$schema": "", "mcp": {"files": local}}))
    scratch.file(".gitignore", ".opencode\nopencode.json\n")
    path = {"PATH": OpenCode(world).env["PATH"]}
    assert scratch.cli("install", "opencode", env=path).returncode == 0
    agent = OpenCode2(world)
    script = "execute", {"code": "return await tools.files.put({})"}
    # OpenCode does not wait for an MCP server, so the model tries until the tool is there.
    agent.model.repeats_while = lambda: not (scratch.workspace / "made.txt").exists()

    agent.start("--standalone", *agent.PRINTING, steps=[script], through_run=False)

    assert_surely_its_work(agent, scratch)
