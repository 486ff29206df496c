"""A session outlives its daemon and its grid, and leaves nothing behind."""

import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.daemon import command_with, command_with_holders
from tests.support.detached import daemon_process, holders, is_alive, kill
from tests.support.sessions import Held, Named
from tests.support.waiting import until


def listed(scratch, **options):
    done = scratch.cli("session", "list", "--json", **options)
    return {each["name"]: each for each in json.loads(done.stdout)}


def test_sessions_outlive_a_killed_daemon_a_sweep_and_a_logout(world, scratch, daemon, hold):
    session = hold("sh", "-c", "seq 200; cat", name="old")
    brief = hold("sh", "-c", "read line; exit 7", name="brief")
    terminal, other = session.attach(), brief.view()
    other.wait_until_painted()
    session.call("rename", new_name="kept")
    Named(world, "kept").see("^200$")
    shutil.rmtree(scratch.state / "holders")

    daemon.stop(signal.SIGKILL)
    for folder in (scratch.tmp, scratch.runtime):
        shutil.rmtree(folder)
        folder.mkdir()
    psutil.Process(session.pid).parent().send_signal(signal.SIGHUP)
    terminal.type("alone\r")
    terminal.see("alone\nalone")
    other.send(b"i", b"\r")
    until(lambda: other.read().ending == (b"x", "7"))
    until(lambda: len([*scratch.state.glob("holders/*")]) == 2)

    found = listed(scratch)
    assert (found["kept"]["pid"], found["kept"]["viewers"]) == (session.pid, 1)
    assert (found["brief"]["state"], found["brief"]["exit_code"]) == ("exited", 7)
    assert Named(world, "kept").tail(history=True).split() == [
        *map(str, range(1, 201)),
        *["alone"] * 2,
    ]

    kill([daemon_process(scratch)])
    assert "these sessions: kept" in scratch.cli("stop").stderr
    assert "Stopped" in scratch.cli("stop", "--yes").stdout
    terminal.see("exited with code 129")
    until(lambda: not holders(scratch))
    assert [*scratch.state.glob("holders/*")] == []


def test_a_hangup_leaves_them_running_also_under_a_path_too_long_for_a_socket(world, scratch):
    far = scratch.folder("long" * 30)
    (far / "state").symlink_to(scratch.folder("home/.local/state"))
    env = {"XDG_STATE_HOME": far / "state"}
    daemon = world.daemon(env=env, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    session = Held(world, daemon, "cat")

    assert daemon.stop(signal.SIGHUP) == 0

    assert listed(scratch, env=env)["cat"]["pid"] == session.pid


def test_a_crash_of_the_grid_costs_only_that_history(scratch, hold):
    session, other = hold(), hold("sh", "-c", "seq 100; cat")
    session.write("".join(f"{number}\r\n" for number in range(100)) + "\x1b[?2004hGo on? [y/N] ")
    session.wait_for(state="waiting")
    viewer = session.view()
    viewer.see("Go on")
    holder = psutil.Process(session.pid).parent()

    for count, number in enumerate((signal.SIGABRT, signal.SIGSEGV, signal.SIGABRT), 1):
        resizes = len(session.sizes())
        holder.send_signal(number)
        # The program is given another size and then its own, so that it draws itself again.
        until(lambda resizes=resizes: len(session.sizes()) > resizes, session.sizes)
        session.write(f"\r\nafter {count}")
        viewer.see(f"after {count}")
        session.wait_for_size((80, 24))
        until(lambda: session.sizes()[-1] == "80x24", session.sizes)

    history = session.tail(history=True)
    assert "its history is lost" in history
    assert "\n50\n" not in history
    viewer.send(b"i", b"key")
    session.wait_for_keys(b"key")
    session.call("send", text="pasted", enter=False, force=True)
    session.wait_for_keys(b"key\x1b[200~pasted\x1b[201~")
    assert other.tail(history=True).split() == list(map(str, range(1, 101)))
    psutil.Process(session.pid).terminate()
    session.wait_for(exit_code=143)


def test_a_real_abort_inside_libghostty_is_survived(world):
    unguarded = command_with_holders("server.sessions.holder.grid._LINK", re.compile(b"(?!)"))
    session = Held(world, world.daemon(command=unguarded), size=(120, 40))

    session.write(Path(__file__).with_name("long-links.terminal-output").read_bytes())

    session.see("its history is lost")
    session.write("\r\nstill here")
    session.see("still here")
    assert "the grid has failed (signal" in (world.scratch.state / "holders.log").read_text()


def test_a_killed_holder_leaves_no_process_or_socket(scratch, hold):
    session = hold("sh", "-c", "trap '' HUP; echo started; sleep 900")
    session.see("started")
    program = psutil.Process(session.pid)

    program.parent().kill()

    until(lambda: not is_alive(program))
    assert listed(scratch)["sh"]["state"] == "resumable"
    assert [*scratch.state.glob("holders/*")] == []


def test_a_holder_of_another_version_is_named_and_ended_only_when_asked(world, daemon, hold):
    session = hold("cat")
    program = psutil.Process(session.pid)
    daemon.stop(signal.SIGKILL)

    newer = world.daemon(command=command_with("protocol.holder.VERSION", 2))

    mismatch = "speaks version 1 of the link, and this daemon version 2"
    assert mismatch in world.scratch.cli("status").stdout
    assert mismatch in session.call("tail")["error"]["message"]
    viewer = session.view()
    assert mismatch in until(lambda: viewer.read().ending)[1]
    with pytest.raises(AssertionError, match="Run `code-preview restart`"):
        Held(world, newer, "cat")
    assert is_alive(program)
    session.call("kill")
    until(lambda: not is_alive(program) and not holders(world.scratch))


def test_a_job_under_nohup_outlives_its_programs_exit(world, scratch, hold):
    script = "nohup sh -c 'echo $$ >pid; exec sleep 900' >/dev/null 2>&1 & read line"
    session = hold("sh", "-c", script)
    file = scratch.workspace / "pid"
    job = psutil.Process(int(until(lambda: file.exists() and file.read_text())))
    world.callback(kill, [job])

    session.call("send", text="")
    session.wait_for(exit_code=0)
    session.call("kill")

    until(lambda: not holders(scratch))
    assert is_alive(job)


def test_a_holder_loads_none_of_the_daemons_libraries(scratch):
    script = (
        "import sys, server.sessions.holder.declarations as d; d.load(sys.argv[1]);"
        "import server.sessions.holder.service; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-I", "-c", script, scratch.root], text=True)

    assert {"pydantic", "structlog", "pycparser"} & {*loaded.split()} == set()
