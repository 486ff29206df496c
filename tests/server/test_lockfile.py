import json
import os
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from protocol.lockfile import Lockfile
from server.agents.claude.ide.lockfiles import Lockfiles, remove_if_ours


def edit(path, **fields):
    path.write_text(json.dumps({**json.loads(path.read_text()), **fields}))


def test_the_lockfile_is_private_lists_real_folders_and_goes_on_exit(world, scratch):
    (scratch.root / "link").symlink_to(scratch.workspace)
    daemon = world.daemon("--workspace", scratch.root / "link", umask=0)
    other = scratch.folder("other")

    second = scratch.cli("serve", cwd=other)

    assert f"already running (pid {daemon.process.pid}). Added {other}" in second.stdout
    assert list(scratch.lockfiles.iterdir()) == [scratch.lockfiles / f"{daemon.port}.lock"]
    assert json.loads(daemon.lockfile.read_text()) == {
        "pid": daemon.process.pid,
        "workspaceFolders": [str(scratch.workspace), str(other)],
        "ideName": "code-preview",
        "transport": "ws",
        "authToken": daemon.token,
    }
    assert stat.S_IMODE(daemon.lockfile.stat().st_mode) == 0o600
    assert stat.S_IMODE(scratch.lockfiles.stat().st_mode) == 0o700
    assert daemon.stop() == 0
    assert list(scratch.lockfiles.iterdir()) == []


def test_a_reader_never_sees_half_a_lockfile(tmp_path):
    folders = [f"/project/{number}" for number in range(2000)]
    lockfiles = Lockfiles(1234, "token", lambda: folders)
    lockfiles.reach([tmp_path])

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(lambda: [lockfiles.refresh() for _ in range(100)])
        while not writing.done():
            (path,) = tmp_path.glob("*.lock")
            assert Lockfile.model_validate_json(path.read_bytes()).workspace_folders == folders

    assert len(writing.result()) == 100
    assert list(tmp_path.iterdir()) == [tmp_path / "1234.lock"]


def test_every_agent_finds_exactly_one_lockfile(tmp_path):
    home, first, second = (tmp_path / name for name in ("home", "first", "second"))
    searches = [[first, home], [second, home], [home], [first, home]]
    lockfiles = Lockfiles(1234, "token", list)

    for count, search in enumerate(searches, 1):
        lockfiles.reach(search)
        for earlier in searches[:count]:
            assert sum((folder / "1234.lock").exists() for folder in earlier) == 1


def test_a_deleted_lockfile_comes_back_with_the_next_agent(tmp_path):
    lockfiles = Lockfiles(1234, "token", list)
    lockfiles.reach([tmp_path])
    (tmp_path / "1234.lock").unlink()

    lockfiles.reach([tmp_path])

    assert (tmp_path / "1234.lock").exists()


@pytest.mark.parametrize("change", [{"pid": 1}, {"ideName": "Other"}, {"authToken": None}], ids=str)
def test_a_lockfile_that_another_ide_rewrote_is_left(tmp_path, change):
    Lockfiles(1234, "token", list).reach([tmp_path])
    edit(tmp_path / "1234.lock", **change)

    remove_if_ours(tmp_path / "1234.lock", os.getpid())

    assert (tmp_path / "1234.lock").exists()


def test_a_killed_daemons_files_are_cleared_although_its_pid_and_port_are_in_use(world, scratch):
    killed = world.daemon()
    record = scratch.state / "daemon.json"
    old_socket = Path(json.loads(record.read_text())["address"])
    killed.stop(signal.SIGKILL)
    # This process stands for the one that got the pid.
    for path in (record, killed.lockfile):
        edit(path, pid=os.getpid())
    foreign = scratch.lockfiles / "1.lock"
    foreign.write_text(killed.lockfile.read_text())
    edit(foreign, ideName="Other", pid=2**31 - 1)

    with socket.create_server(("127.0.0.1", killed.port)):
        daemon = world.daemon()

    assert daemon.port != killed.port
    assert set(scratch.lockfiles.iterdir()) == {foreign, daemon.lockfile}
    assert not old_socket.parent.exists()


def test_a_lockfile_that_cannot_be_written_is_reported(scratch):
    scratch.lockfiles.parent.write_text("a file in the folder's place")

    run = scratch.cli("serve")

    assert run.returncode == 1
    assert f"Cannot write the lockfile in {scratch.lockfiles}: Not a directory" in run.stderr
    assert list(scratch.tmp.glob("code-preview-*")) == []
