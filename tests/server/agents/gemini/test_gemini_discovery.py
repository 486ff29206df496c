import json
import os
import signal
import stat
from pathlib import Path

import psutil
import pytest

from server.agents.gemini.ide.discovery import DiscoveryFile
from tests.support.gemini_client import discover, discovery_folder
from tests.support.waiting import until


@pytest.fixture
def folder(scratch):
    return discovery_folder(scratch)


def test_the_file_is_private_follows_the_workspaces_and_goes_on_exit(world, scratch, folder):
    daemon = world.daemon(umask=0)
    joined, edited = scratch.folder("joined"), scratch.folder("edited")
    for other in (joined, scratch.folder("un:listable")):
        scratch.cli("serve", cwd=other)
    world.neovim(cwd=edited)

    listed = f"{scratch.workspace}:{joined}:{edited}"
    until(lambda: discover(daemon)["workspacePath"] == listed, lambda: discover(daemon))
    (file,) = folder.iterdir()
    assert file.name == f"gemini-ide-server-{daemon.process.pid}-{discover(daemon)['port']}.json"
    assert discover(daemon)["authToken"] != daemon.token
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, file)] == [0o700, 0o600]
    assert daemon.stop() == 0
    assert list(folder.iterdir()) == []


def test_the_next_daemon_clears_a_killed_ones_file_and_no_other(world, daemon, folder):
    ours, stem = discover(daemon), f"gemini-ide-server-{daemon.process.pid}"
    daemon.stop(signal.SIGKILL)
    others = {
        f"{stem}-1.json": json.dumps({**ours, "ideInfo": {"name": "zed", "displayName": "Zed"}}),
        f"{stem}-2.json": "{",
        "gemini-ide-server-1-3.json": json.dumps(ours),
    }
    for name, text in others.items():
        (folder / name).write_text(text)

    assert world.daemon().stop() == 0

    assert {path.name for path in folder.iterdir()} == set(others)


@pytest.mark.parametrize("cause", ["a link", "other users have access", "File exists"])
def test_an_unsafe_folder_gets_no_token_and_the_daemon_still_serves(world, scratch, folder, cause):
    if cause == "a link":
        folder.symlink_to(scratch.folder("elsewhere"))
    elif cause == "File exists":
        folder.touch()
    else:
        folder.mkdir()
        folder.chmod(0o777)

    world.daemon()

    assert list(folder.glob("*")) == []
    assert any(cause in entry.get("cause", "") for entry in scratch.log())


def test_a_folder_of_another_user_gets_no_token(tmp_path, monkeypatch):
    # Only root could give a folder away, so this process takes the other user's part.
    someone_else = os.getuid() + 1
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr("os.getuid", lambda: someone_else)
    folder = tmp_path / f"gemini-ide-{someone_else}"
    folder.mkdir(mode=0o700)

    DiscoveryFile(1234, "token", list).refresh()

    assert list(folder.iterdir()) == []


def test_the_http_server_is_loaded_only_for_the_first_connection(daemon, new_client):
    def is_loaded():
        mapped = psutil.Process(daemon.process.pid).memory_maps()
        return any("aiohttp" in Path(each.path).parts for each in mapped)

    assert not is_loaded()
    new_client().connect()
    assert is_loaded()
