"""An agent's own processes read, and decide nothing. tests/agents has a real one."""

import json
import shlex
import signal
import subprocess
import sys

import pytest

from protocol.errors import NotPermittedError
from server.control.access import OPEN
from server.control.methods import methods
from tests.support.detached import stop_daemon
from tests.support.neovim import nvim_program
from tests.support.scratch import COMMAND
from tests.support.sessions import Named
from tests.support.waiting import PATIENCE, until

OURS = shlex.join(COMMAND)
# Calls each method with no parameters, and prints the error codes.
CALLER = """
import json, socket, sys
record = json.load(open(sys.argv[1]))
link = socket.socket(socket.AF_UNIX)
link.connect(record["address"])
replies, codes = link.makefile(), {}
for method in ["hello", *sys.argv[2:]]:
    params = {"token": record["token"]}
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    link.sendall(json.dumps(call).encode() + b"\\n")
    codes[method] = json.loads(replies.readline()).get("error", {}).get("code")
print(json.dumps(codes))
"""


@pytest.fixture
def program(scratch):
    """Gives a shell under another name, which can stand for an agent or any other program."""

    def named(name):
        path = scratch.root / "bin" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to("/bin/sh")
        return path

    return named


@pytest.fixture
def hook(scratch):
    """A shell command that sends the hook of a shell tool."""
    given = {"session_id": "one", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    words = [sys.executable, "-I", "-S", str(scratch.state / "code-preview-hook.py")]
    return f"echo {shlex.quote(json.dumps(given))} | {shlex.join(words)} claude PreToolUse"


def calls(scratch, *names):
    record = str(scratch.state / "daemon.json")
    return shlex.join([sys.executable, "-I", "-S", "-c", CALLER, record, *names])


def run(scratch, *command):
    where = {"cwd": scratch.workspace, "env": scratch.environ(), "timeout": 3 * PATIENCE}
    done = subprocess.run(
        command, **where, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    return done.stdout, done.stderr


def refused(printed):
    return {name for name, code in json.loads(printed).items() if code == NotPermittedError.code}


def test_every_method_is_closed_to_an_agent_unless_it_is_declared_open(
    scratch, daemon, program, hook
):
    script = f"{hook}; sh -c {shlex.quote(calls(scratch, *methods.models) + '; :')}; :"

    printed, _ = run(scratch, program("claude"), "-c", script)

    assert refused(printed) == methods.models.keys() - OPEN
    assert refused(printed) >= {"accept", "reject", "turn/keep", "web", "stop", "session/send"}
    assert methods.models.keys() >= OPEN


def test_an_agent_is_told_why_and_the_person_still_decides(scratch, daemon, agent, program, hook):
    call = agent.open_diff(scratch.workspace / "a.txt", "proposed\n")
    name = daemon.wait_for_previews(1)[0]["id"]
    script = f"{hook}; {OURS} show {name}; {OURS} accept {name}; {OURS} uninstall claude; :"

    printed, errors = run(scratch, program("claude"), "-c", script)

    assert "+proposed" in printed
    assert errors.count("descends from the agent claude (pid") == 2
    assert "result" in daemon.call("accept", id=name)
    assert call.accepted() == "proposed\n"


@pytest.mark.parametrize(
    "name", ["zsh", "nvim", "tmux", "claudette", "pip", "claude-env/bin/python"]
)
def test_a_person_who_sends_a_hook_is_no_agent(scratch, daemon, program, hook, name):
    printed, _ = run(scratch, program(name), "-c", f"{hook}; {calls(scratch, 'permit')}; :")

    assert refused(printed) == set()


@pytest.mark.parametrize("name", ["claude/versions/2.1.0", ".opencode"])
def test_an_agent_is_known_however_it_is_installed(scratch, daemon, program, hook, name):
    printed, _ = run(scratch, program(name), "-c", f"{hook}; {calls(scratch, 'permit')}; :")

    assert refused(printed) == {"permit"}


def test_an_agent_that_has_nothing_to_do_with_this_daemon_is_not_refused(scratch, daemon, program):
    printed, _ = run(scratch, program("codex"), "-c", f"{calls(scratch, 'permit')}; :")

    assert refused(printed) == set()


def test_an_agent_that_run_started_is_known_with_no_hook(scratch, daemon, program):
    wrapper = scratch.file("wrapper", f'#!/bin/sh\n"{program("codex")}" -c "$1; :"; :\n')
    wrapper.chmod(0o755)

    printed, _ = run(scratch, *COMMAND, "run", wrapper, calls(scratch, "permit"))

    assert refused(printed) == {"permit"}


def test_in_a_session_an_agent_cannot_type_and_a_shell_is_the_persons(scratch, hold, program):
    shell = hold("sh", "-c", f"{calls(scratch, 'permit')}; cat")
    agent = hold(program("gemini"), "-c", f"{OURS} session attach {shell.name}; cat")

    shell.see('"permit": null')
    agent.see("Only a person may do this")


def test_the_next_daemon_tells_them_apart_too(world, scratch, daemon, hold, program):
    script = f"read line; {calls(scratch, 'permit')}; cat"
    shell, agent = hold("sh", "-c", script), hold(program("gemini"), "-c", script)
    daemon.stop(signal.SIGKILL)
    world.daemon(forked=True)

    for session, code in ((shell, "null"), (agent, NotPermittedError.code)):
        session.call("send", text="")
        session.see(f'"permit": {code}')


def test_descent_stops_at_a_daemon_that_an_agent_started(world, scratch, program, hook):
    start = f"{OURS} session start --detach sh -c {shlex.quote(calls(scratch, 'permit') + '; cat')}"
    wait = f"until [ -s '{scratch.state}/daemon.json' ]; do sleep 0.05; done"
    script = f"{OURS} serve --quiet & {wait}; {hook}; echo serving; wait"
    terminal = world.terminal([program("claude"), "-c", script])
    world.callback(stop_daemon, scratch)
    terminal.see("serving")

    name, _ = run(scratch, "sh", "-c", start)

    Named(world, name.strip()).see('"permit": null')


def test_a_neovim_that_an_agent_starts_is_no_reviewer(world, daemon, program, hook):
    nvim = shlex.quote(nvim_program())
    world.terminal([program("claude"), "-c", f"{hook}; {nvim} --clean; :"])

    until(lambda: "started by the agent claude" in str(daemon.status()), daemon.status)

    assert daemon.status()["editors"] == []
