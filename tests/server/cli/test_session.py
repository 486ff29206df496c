import json
import os
import shlex
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.daemon import command_with
from tests.support.scratch import COMMAND
from tests.support.sessions import start_fields
from tests.support.waiting import until

# They ignore signals, or leave the process group, or the terminal.
STUBBORN = """
trap '' HUP TERM
setsid sleep 900 &
set -m
sleep 900 &
echo started; wait
"""


def listed(scratch):
    return json.loads(scratch.cli("session", "list", "--json").stdout)


def family_of(session):
    session.see("started")
    family = [psutil.Process(session.pid), *psutil.Process(session.pid).children(recursive=True)]
    assert len(family) == 3
    return family


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_command_runs_with_the_callers_folder_and_environment_wired_as_by_run(scratch, daemon):
    folder = scratch.folder("else where")
    script = 'pwd; echo "$MINE $CLAUDE_CODE_SSE_PORT [$TMUX] $1"'
    script += '; printf %s "$ODD" | od -An -tx1; stty size'
    env = {"MINE": "mine", "TMUX": "outer", "ODD": os.fsdecode(b"\xff")}
    start = [
        "session",
        "start",
        "--detach",
        "--size",
        "90x20",
        "--",
        "sh",
        "-c",
        script,
        "-",
        "$(x)",
    ]

    started = scratch.cli(*start, cwd=folder, env=env)

    assert (started.returncode, started.stdout, started.stderr) == (0, "sh\n", "")
    assert scratch.cli("session", "wait", "sh", "exited").stdout == "exited (0)\n"
    printed = scratch.cli("session", "tail", "sh").stdout
    assert printed == f"{folder}\nmine {daemon.port} [] $(x)\n ff\n20 90\n"
    assert str(folder) in daemon.status()["workspaces"]


def test_names_are_unique_and_the_list_has_each_session(scratch, hold):
    hold("cat").wait_for(state="idle")
    hold("/bin/cat")
    hold("sh", "-c", "exit 4 # \x1b[2J", name="mine").wait_for(state="exited")

    assert [(each["name"], each["exit_code"]) for each in listed(scratch)] == [
        ("cat", None),
        ("cat-2", None),
        ("mine", 4),
    ]
    _, first, _, last = scratch.cli("session", "list").stdout.splitlines()
    assert first.split()[:3] == ["cat", "idle", "-"]
    assert last.endswith(f"exited (4)  -         {scratch.workspace}  sh -c 'exit 4 # \\x1b[2J'")
    assert "  mine  exited" in scratch.cli("status").stdout


def test_with_no_daemon_the_list_is_empty(scratch):
    assert listed(scratch) == []


def test_tail_prints_the_screen_or_everything(scratch, hold):
    hold("sh", "-c", "seq 100; printf '\\033[?1049h\\033[Hfull'; cat").see("full")

    assert scratch.cli("session", "tail", "sh").stdout == "full\n"
    assert scratch.cli("session", "tail", "--all", "sh").stdout.split() == [
        *map(str, range(1, 101)),
        "full",
    ]


@pytest.mark.parametrize("text", [b"a\nb\n", b"a\r\nb\r\n", b"\xef\xbb\xbfa\nb", b"a\rb\r"])
def test_a_prompt_from_a_file_is_the_same_however_it_was_saved(scratch, hold, text):
    session = hold()
    session.write("\x1b[?2004hready")
    session.see("ready")

    send = [*COMMAND, "session", "send", session.name, "-"]
    subprocess.run(send, input=text, env=scratch.environ(), check=True)

    session.wait_for_keys(b"\x1b[200~a\nb\x1b[201~\r")


def test_wait_returns_once_the_work_that_was_sent_is_done(scratch, hold):
    session = hold("sh", "-c", "read n; for i in $(seq $n); do echo step $i; sleep 0.2; done; cat")
    session.wait_for(state="idle")

    scratch.cli("session", "send", "sh", "15")

    assert scratch.cli("session", "wait", "sh").stdout == "idle\n"
    assert "step 15" in session.tail()


def test_wait_tells_a_timeout_from_an_exit(scratch, hold):
    session = hold("cat")

    assert scratch.cli("session", "wait", "cat", "waiting", "--timeout", "0.1").returncode == 124

    session.call("kill")
    result = scratch.cli("session", "wait", "cat", "waiting")
    assert (result.returncode, result.stderr) == (1, "code-preview: cat has exited (129)\n")


def test_kill_ends_all_that_the_program_started_and_a_second_one_dismisses(scratch, hold):
    family = family_of(hold("bash", "-c", STUBBORN))

    assert "Ended bash" in scratch.cli("session", "kill", "bash").stdout

    until(lambda: all(map(is_gone, family)))
    assert listed(scratch)[0]["state"] == "exited"
    assert scratch.cli("session", "kill", "bash").stdout == "Dismissed bash.\n"
    assert listed(scratch) == []


def test_stop_asks_first_and_leaves_no_orphan(world, scratch, daemon, hold):
    family = family_of(hold("bash", "-c", STUBBORN))

    unasked = scratch.cli("stop")
    assert unasked.returncode == 1
    assert "these sessions: bash. Use --yes" in unasked.stderr
    for answer, outcome in (("\r", "goes on"), ("y\r", "Stopped")):
        assert not any(map(is_gone, family))
        terminal = world.terminal([*COMMAND, "stop"])
        terminal.see(r"bash\. Stop\?")
        terminal.type(answer)
        terminal.see(outcome)

    until(lambda: all(map(is_gone, family)))


def test_sigterm_to_the_daemon_ends_its_sessions(daemon, hold):
    program = psutil.Process(hold("sleep", "900").pid)

    daemon.stop(signal.SIGTERM)

    until(lambda: is_gone(program))


def test_exited_sessions_do_not_make_stop_ask(scratch, hold):
    hold("true").wait_for(state="exited")
    assert "Stopped" in scratch.cli("stop").stdout


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        ("start --detach no-such-agent", 127, "no-such-agent: command not found"),
        ("start --detach", 2, "name the agent"),
        ("start cat", 1, "Use --detach"),
        ("start --detach --name cat sh", 1, "The name cat is taken"),
        ("start --detach --name 'a %b' sh", 1, "a name is 1 to 64"),
        ("start --detach --size 99999x99999 sh", 2, "no size from 2x2 to 1000x500"),
        ("start --detach --size 0x0 sh", 2, "no size from 2x2"),
        ("start --detach ./broken", 1, "Cannot start ./broken"),
        ("tail dog", 1, "No session is called 'dog'. There are: cat"),
        ("send dog hello", 1, "No session is called"),
        ("send cat \udcff", 1, "not UTF-8"),
        ("kill dog", 1, "No session is called"),
        ("wait cat sleepy", 2, "not one of working"),
        ("wait cat --timeout nan", 2, "not a number of seconds"),
        ("attach cat", 1, "needs a terminal"),
        ("attach --detach-key ctrl-m cat", 2, "cannot be the detach key"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(
    scratch, hold, daemon, arguments, code, cause
):
    hold("cat")
    scratch.file("broken", "#!/no/such/interpreter\n").chmod(0o700)

    result = scratch.cli("session", *shlex.split(arguments))

    assert (result.returncode, result.stdout) == (code, "")
    assert cause in result.stderr
    assert [each["name"] for each in daemon.status()["sessions"]] == ["cat"]


def test_the_number_of_sessions_is_limited(world, scratch):
    daemon = world.daemon(command=command_with("protocol.limits.SESSIONS", 2))

    replies = [daemon.call("session/start", **start_fields(scratch, ["cat"])) for _ in range(3)]

    assert "limit of 2 sessions" in replies[2]["error"]["message"]
    assert len(daemon.status()["sessions"]) == 2


def test_without_pyghostty_sessions_say_why_and_reviews_work(world, scratch):
    hide = (
        "import sys; sys.modules['pyghostty'] = None; import server.__main__ as c; exit(c.main())"
    )
    command = [sys.executable, "-I", "-c", hide]
    daemon = world.daemon(command=command)

    result = subprocess.run(
        [*command, "session", "list"], env=scratch.environ(), capture_output=True
    )

    assert result.returncode == 1
    assert b"they need pyghostty" in result.stderr
    refusal = daemon.call("session/start", **start_fields(scratch, ["cat"]))
    assert "they need pyghostty" in refusal["error"]["message"]
    world.agent(daemon).open_diff(scratch.file("a.txt", "old\n"), "new\n")
    assert "Accepted" in scratch.cli("accept", daemon.wait_for_previews(1)[0]["id"]).stdout
