"""`serve`, `status` and `stop`."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from server.version import VERSION
from tests.support.scratch import COMMAND


def listed_folders(daemon):
    return json.loads(daemon.lockfile.read_text())["workspaceFolders"]


def test_serve_lists_the_real_paths_of_its_workspaces(world, scratch):
    first, second = scratch.folder("first"), scratch.folder("second")
    (scratch.workspace / "link").symlink_to(second)

    daemon = world.daemon("--workspace", first, "--workspace", "link")

    assert listed_folders(daemon) == [str(first), str(second)]


def test_a_second_serve_adds_its_workspace_to_the_first_and_says_so(scratch, daemon):
    other = scratch.folder("other")

    done = scratch.cli("serve", cwd=other)

    assert done.returncode == 0
    assert f"already running (pid {daemon.process.pid}). Added {other}" in done.stdout
    assert listed_folders(daemon) == [str(scratch.workspace), str(other)]
    assert list(scratch.lockfiles.iterdir()) == [daemon.lockfile]


def test_a_workspace_that_is_no_folder_is_refused(scratch):
    done = scratch.cli("serve", "--workspace", "missing")

    assert (done.returncode, done.stderr) == (
        1,
        "code-preview: The workspace missing is not a folder\n",
    )


def test_a_neovim_named_with_nvim_reviews_whatever_its_folder(world, scratch):
    nvim = world.neovim("--listen", scratch.root / "own.sock", cwd=scratch.folder("elsewhere"))
    daemon = world.daemon("--nvim", "../own.sock")

    call = world.agent(daemon).open_diff(scratch.workspace / "a.txt", "proposed\n")
    nvim.wait_for_preview("proposed")
    nvim.type(":w\r")

    assert call.accepted() == "proposed\n"


def test_status_lists_previews_neovims_agents_and_workspaces(scratch, daemon, agent, nvim):
    agent.open_diff(scratch.workspace / "a.txt", "proposed\n")
    nvim.wait_for_preview("proposed")
    (preview,) = daemon.previews()
    (editor,) = json.loads(scratch.cli("status", "--json").stdout)["editors"]
    path = scratch.workspace / "a.txt"

    assert scratch.cli("status").stdout.splitlines()[1:] == [
        "Previews:",
        f"  {preview['id']}  created   {path}  from Tester in project, in Neovim {nvim.pid}",
        "Requests: none",
        "Neovims:",
        f"  pid {nvim.pid}  {editor['version']}  {scratch.workspace}",
        "Agents:",
        f"  Tester  {scratch.workspace}",
        "Sessions: none",
        "Workspaces:",
        f"  {scratch.workspace}",
    ]


def test_stop_accepts_nothing_and_leaves_no_way_in(scratch, daemon, agent):
    socket = Path(json.loads((scratch.state / "daemon.json").read_text())["address"])
    call = agent.open_diff(scratch.workspace / "a.txt", "proposed\n")
    daemon.wait_for_previews(1)

    done = scratch.cli("stop")

    assert (done.returncode, done.stdout) == (
        0,
        f"Stopped the daemon (pid {daemon.process.pid}).\n",
    )
    assert daemon.process.wait(20) == 0
    assert "stopped before a decision" in call.error()["message"]
    assert not daemon.lockfile.exists()
    assert not socket.parent.exists()


@pytest.mark.parametrize("killed", [False, True], ids=["never started", "killed"])
def test_with_no_daemon_each_command_says_so(world, scratch, killed):
    if killed:
        world.daemon().stop(signal.SIGKILL)

    for words in (["status"], ["show", "1"], ["accept", "1"], ["reject", "1"]):
        done = scratch.cli(*words)
        assert (done.returncode, done.stdout) == (1, "")
        assert "The daemon is not running" in done.stderr
    done = scratch.cli("stop")
    assert (done.returncode, done.stdout) == (0, "The daemon is not running.\n")


def test_a_reader_that_has_left_causes_no_traceback(scratch, daemon):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "status"], env=scratch.environ(), **pipes) as process:
        process.stdout.close()

        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_version_and_usage(scratch):
    assert scratch.cli("--version").stdout == f"code-preview {VERSION}\n"
    done = scratch.cli("frobnicate")
    assert done.returncode == 2
    assert "invalid choice: 'frobnicate'" in done.stderr
