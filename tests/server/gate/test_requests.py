"""Which requests wait, what ends one, and what never approves one."""

import json

from protocol.limits import REQUEST_CHARACTERS
from tests.support.claude_hooks import denial, said
from tests.support.requests import PLAN, QUESTIONS, Queue, ask


def command(text):
    return "Bash", {"command": text}


def test_only_an_act_on_that_request_decides_it_and_only_once(world, scratch, daemon, nvim):
    queue = Queue(scratch)
    text = "echo\u200b hi\r > 'a b' \x1b[2K\ud800"
    hook = ask(world, *command(text))
    request = queue.wait_for("echo<U+200B> hi<U+000D> > 'a b' <U+001B>[2K<U+D800>")
    # An equal event is the same hook wired up twice, or else a command that nobody has approved.
    assert ask(world, *command(text)).answer() == {}
    status = json.loads(scratch.cli("status", "--json").stdout)
    assert (status["previews"], [r["kind"] for r in status["requests"]]) == ([], ["command"])
    assert request["id"] in scratch.cli("status").stdout
    assert "holds invisible characters" in scratch.cli("show", request["id"]).stdout

    assert "error" in daemon.call("accept", id=request["id"])
    assert scratch.cli("accept", request["id"], "--rest").returncode == 1
    assert "takes only: approve, refuse" in scratch.cli("accept", request["id"], "--always").stderr
    assert "Only a plan" in queue.decide(request, "approve", text="echo bye")
    assert hook.is_waiting()
    assert scratch.cli("accept", request["id"]).returncode == 0
    assert said(hook)["decision"] == {"behavior": "allow", "updatedInput": {"command": text}}
    assert "approved from the command line" in scratch.cli("reject", request["id"]).stderr

    hook = ask(world, "AskUserQuestion", {"questions": QUESTIONS})
    request = queue.wait_for("Which colour?\nWhich flowers?")
    assert "takes only: answer" in scratch.cli("accept", request["id"]).stderr
    assert "2 asked, 1 given" in scratch.cli("answer", request["id"], "Green").stderr
    assert "only one" in queue.decide(request, "answer", answers=[["Green", "White"], ["Roses"]])
    queue.decide(request, "refuse", reason="You choose")
    assert "You choose" in denial(hook)

    # A stop leaves the agent's own prompt to answer at.
    hook = ask(world, "ExitPlanMode", {"plan": "\ufeff" + PLAN.replace("\n", "\r\n")})
    assert queue.wait_for("Plan")["text"] == PLAN
    daemon.stop()
    assert hook.answer() == {}


def test_what_does_not_wait_is_listed_until_the_agent_goes_on(world, scratch, daemon, start_nvim):
    queue = Queue(scratch)

    def event(name, **fields):
        payload = {"session_id": "asking", "cwd": str(scratch.workspace), **fields}
        assert world.hook("claude", name, payload).answer() == {}

    assert ask(world, *command("no reviewer")).answer() == {}
    queue.wait_for("no reviewer", answerable=False)
    event("PostToolUse", tool_name="Bash", tool_input={"command": "other"}, agent_id="other")
    assert queue.listed()
    event("Stop")
    assert not queue.listed()

    nvim = start_nvim()
    assert ask(world, *command("ls"), env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}).answer() == {}
    assert ask(world, *command("ls"), permission_mode="dontAsk").answer() == {}
    assert ask(world, "AskUserQuestion", {"questions": "unreadable"}).answer() == {}
    assert ask(world, *command("x" * (REQUEST_CHARACTERS + 1))).answer() == {}
    assert not queue.listed()
    assert ask(world, *command("in plan mode"), permission_mode="plan").answer() == {}
    queue.wait_for("in plan mode", answerable=False)

    # A subagent's prompt is hidden while its hook waits, so it comes back when the reviewer goes.
    hook = ask(world, *command("hidden"), agent_id="helper")
    queue.wait_for("hidden")
    nvim.keys(":qa<CR>")
    assert hook.answer() == {}
    queue.wait_for("hidden", answerable=False)
    event("SessionEnd")
    assert not queue.listed()


def test_a_hidden_prompt_comes_back_when_the_person_goes_to_its_session(world, scratch, hold, nvim):
    queue = Queue(scratch)
    session = hold()
    hook = ask(world, *command("hidden"), agent_id="helper", env={"CLAUDE_PID": session.pid})
    assert queue.wait_for("hidden")["session"] == session.name
    session.wait_for(state="waiting", previews=[])

    nvim.keys(f":CodePreview agent {session.name}<CR>")
    assert hook.answer() == {}
    nvim.wait_for_mode("t")
    queue.wait_for("hidden", answerable=False)

    # From the listing, one key goes there again.
    nvim.keys("<C-\\><C-n>:close<CR>")
    nvim.wait_for("require('code_preview').status():find('1 request') and vim.fn.winnr('$') == 1")
    nvim.keys(":CodePreview<CR>")
    nvim.see(f"gH Go to {session.name}")
    assert scratch.cli("session", "rename", session.name, "renamed").returncode == 0
    nvim.see("gH Go to renamed")
    assert queue.listed()[0]["session"] == "renamed"
    nvim.keys("gH")
    nvim.wait_for_mode("t")
    nvim.wait_for("vim.fn.winnr('$') == 2")


def test_an_edit_that_is_left_to_the_agents_own_prompt_is_listed(
    world, scratch, daemon, start_nvim
):
    queue = Queue(scratch)
    given = {"file_path": str(scratch.workspace / "a.txt"), "content": "my secret\n"}

    def write(**fields):
        return ask(world, "Write", given, **fields)

    def end_tool():
        payload = {"session_id": "asking", "tool_name": "Write", "tool_input": given}
        world.hook("claude", "PostToolUse", {**payload, "cwd": str(scratch.workspace)}).answer()
        assert not queue.listed()

    assert write(env={"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"}).answer() == {}
    assert not queue.listed()
    assert write().answer() == {}
    assert queue.wait_for("a.txt", answerable=False)["text"] == "Edit a.txt"
    end_tool()

    # An accept answers the prompt, except in plan mode.
    nvim = start_nvim()
    for mode, listed in ("default", []), ("plan", ["Edit a.txt"]):
        hook = write(permission_mode=mode)
        nvim.wait_for_preview("my secret")
        nvim.keys(":w<CR>")
        hook.answer()
        nvim.wait_for("not vim.b.code_preview")
        assert [each["text"] for each in queue.listed()] == listed
        end_tool()
