import json
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

from tests.support.daemon import control
from tests.support.detached import daemon_process, is_alive
from tests.support.scratch import COMMAND
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("programs")


def ours(settings):
    """Take our entry off the end of the PreToolUse hooks, and return what else is there."""
    *own, last = settings.pop("hooks")["PreToolUse"]
    assert "claude PreToolUse" in last["hooks"][0]["command"]
    return own, settings


def launched(scratch, *arguments, **options):
    done = scratch.cli("run", "claude", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def on_a_terminal(world, *words, **options):
    """Return what `run` said before the agent started."""
    terminal = world.terminal([*COMMAND, "run", *words], size=(250, 50), **options)
    if terminal.see('Enter starts it now|"arguments"')[0] != '"arguments"':
        terminal.type("\r")
    assert terminal.process.wait(20) == 0
    terminal.see('"arguments"')
    return terminal.screen().partition('{"arguments"')[0]


def status(scratch):
    return control(scratch, "status")["result"]


def test_it_starts_a_daemon_that_outlives_the_agent_and_serves_the_next(scratch):
    first = launched(scratch)
    daemon = daemon_process(scratch)
    other = scratch.folder("other")
    second = launched(scratch, cwd=other)

    port = status(scratch)["port"]
    assert [each["environment"]["CLAUDE_CODE_SSE_PORT"] for each in (first, second)] == [
        str(port)
    ] * 2
    assert status(scratch)["pid"] == daemon.pid
    assert daemon.cwd() == "/"
    lockfile = json.loads((scratch.lockfiles / f"{port}.lock").read_text())
    assert lockfile["workspaceFolders"] == [str(scratch.workspace), str(other)]


def test_runs_that_start_together_share_one_daemon(scratch):
    where = {"cwd": scratch.workspace, "env": scratch.environ(), "stdout": subprocess.PIPE}
    runs = [subprocess.Popen([*COMMAND, "run", "claude"], **where) for _ in range(3)]

    reports = [json.loads(run.communicate(timeout=50)[0]) for run in runs]

    ports = {report["environment"]["CLAUDE_CODE_SSE_PORT"] for report in reports}
    assert ports == {str(status(scratch)["port"])}
    assert len(list(scratch.lockfiles.iterdir())) == 1


def test_the_daemon_survives_ctrl_c_and_the_end_of_the_terminal(world, scratch):
    terminal = world.terminal([*COMMAND, "run", "sh", "-c", "echo up; exec cat"])
    terminal.see("Enter starts it now")
    terminal.type("\r")
    terminal.see("^up")
    assert psutil.Process(terminal.process.pid).children() == []

    terminal.type("\x03")

    assert terminal.process.wait(20) == -signal.SIGINT
    assert status(scratch)["pid"] == daemon_process(scratch).pid


def test_a_killed_daemon_is_replaced_on_the_same_port(scratch):
    port = launched(scratch)["environment"]["CLAUDE_CODE_SSE_PORT"]
    killed = daemon_process(scratch)
    killed.kill()
    until(lambda: not is_alive(killed))

    assert launched(scratch)["environment"]["CLAUDE_CODE_SSE_PORT"] == port
    assert status(scratch)["pid"] != killed.pid


def test_a_daemon_that_cannot_start_is_reported_with_its_cause(scratch):
    scratch.file(scratch.home / ".claude", "a file, where a folder is needed")

    done = scratch.cli("run", "claude")

    assert (done.returncode, done.stdout) == (1, "")
    assert f"did not start: Cannot write the lockfile in {scratch.lockfiles}" in done.stderr


def test_the_agents_arguments_and_exit_code_pass_through(scratch):
    words = ["--model", "x", "--", "--settings", "a $b 'c'", ""]

    flag, settings, *rest = launched(scratch, *words)["arguments"]

    assert (flag, ours(json.loads(settings)), rest) == ("--settings", ([], {}), words)
    assert scratch.cli("run", "--", "sh", "-c", "exit 7").returncode == 7


@pytest.mark.parametrize("words", [["mcp", "list"], ["--version"], ["--help"]])
def test_a_command_that_starts_no_conversation_is_left_alone(scratch, words):
    done = scratch.cli("run", "claude", *words)

    assert (json.loads(done.stdout)["arguments"], done.stderr) == (words, "")


def test_an_unknown_key_is_named_and_the_agent_starts(scratch):
    scratch.file(scratch.config, 'gate = "agent"\ncolour = "red"\n')

    done = scratch.cli("run", "claude", "-c")

    assert json.loads(done.stdout)["arguments"][-1] == "-c"
    assert "unknown key 'colour'" in done.stderr


def test_a_gate_switched_from_neovim_outranks_the_file(scratch, nvim):
    scratch.file(scratch.config, 'gate = "always"\n')
    nvim.type(":CodePreview gate agent\r")
    nvim.see('gate = "agent"')

    assert 'With gate = "agent"' in scratch.cli("run", "claude", "--allowedTools=Edit").stderr


def test_a_policy_that_cannot_be_read_starts_nothing(scratch):
    scratch.file(scratch.config, 'gate = "sometimes"\n')

    done = scratch.cli("run", "claude")

    assert (done.returncode, done.stdout, daemon_process(scratch)) == (1, "", None)
    assert "gate: Input should be 'always' or 'agent'" in done.stderr


@pytest.mark.parametrize("own", [["--settings", "own.json"], ['--settings={"model": 1}']])
def test_the_users_settings_are_left_alone_and_our_hooks_come_as_a_plugin(scratch, own):
    flag, *rest = launched(scratch, *own, "hi")["arguments"]

    hooks = Path(flag.removeprefix("--plugin-dir="), "hooks/hooks.json")
    assert (ours(json.loads(hooks.read_text())), rest) == (([], {}), [*own, "hi"])


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ({}, "127.0.0.1,localhost,::1"),
        (
            {"no_proxy": "a.example, localhost", "NO_PROXY": ".b"},
            "a.example,localhost,.b,127.0.0.1,::1",
        ),
        ({"NO_PROXY": "*"}, "*"),
    ],
)
def test_loopback_joins_the_users_proxy_exceptions(scratch, own, expected):
    environment = launched(scratch, env=own)["environment"]

    assert (environment["no_proxy"], environment["NO_PROXY"]) == (expected, expected)


def test_with_a_neovim_in_the_folder_it_says_nothing(world):
    world.neovim()

    assert on_a_terminal(world, "claude") == ""


def test_with_only_an_unrelated_neovim_it_names_the_command_line_as_the_reviewer(world, scratch):
    world.neovim(cwd=scratch.folder("elsewhere"))

    said = on_a_terminal(world, "claude")

    assert f"No Neovim is open in {scratch.workspace}" in said
    assert "the command line is the reviewer" in said


def test_the_neovim_that_it_is_started_from_reviews_whatever_its_folder(world, scratch):
    nvim = world.neovim(cwd=scratch.folder("elsewhere"))

    assert on_a_terminal(world, "claude", env={"NVIM": nvim.address}) == ""


def test_an_unknown_agent_is_run_with_a_warning(world, programs):
    (programs / "wrapper").symlink_to("claude")

    assert "wrapper is not an agent that code-preview knows" in on_a_terminal(world, "wrapper")


def test_an_agent_is_known_by_its_base_name(scratch, programs):
    done = scratch.cli("run", programs / "claude")

    assert json.loads(done.stdout)["arguments"][0] == "--settings"


@pytest.mark.parametrize(
    ("gate", "words", "warning"),
    [
        ("always", ["-p", "hi"], "Until then edits go unreviewed"),
        ("always", ["--bg"], "runs outside this terminal"),
        ("always", ["attach", "x"], "runs outside this terminal"),
        ("agent", ["--permission-mode=acceptEdits"], "--permission-mode acceptEdits allows"),
        ("agent", ["--dangerously-skip-permissions"], "skip-permissions allows go unreviewed"),
    ],
)
def test_flags_that_keep_edits_from_neovim_get_a_warning(world, scratch, gate, words, warning):
    scratch.file(scratch.config, f'gate = "{gate}"')

    assert warning in on_a_terminal(world, "claude", *words)


def test_a_command_that_cannot_run_gets_a_shells_exit_code_and_no_daemon(scratch):
    scratch.file("notes.txt", "")

    answers = [scratch.cli("run", *words) for words in ([], ["./notes.txt"], ["no-such-agent"])]

    assert [done.returncode for done in answers] == [2, 126, 127]
    assert "name the agent to run" in answers[0].stderr
    assert "./notes.txt is not an executable file" in answers[1].stderr
    assert "no-such-agent: command not found on PATH" in answers[2].stderr
    assert daemon_process(scratch) is None
