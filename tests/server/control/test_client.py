import json
import signal

import psutil
import pytest

from protocol.errors import CallError
from server.control import client, record
from server.control.endpoint import remove_socket
from server.system import paths
from tests.support.waiting import until

SOUND = {"pid": 1, "address": "/a", "token": "t", "port": 1, "lockfiles": ["/b"]}


@pytest.fixture(autouse=True)
def _scratch_home(scratch, monkeypatch):
    for name, value in scratch.env.items():
        monkeypatch.setenv(name, value)


def test_the_client_tells_a_refusal_from_a_daemon_that_is_gone(world):
    with pytest.raises(client.NotRunningError):
        client.call("status")
    daemon = world.daemon()

    with client.connect() as connected:
        with pytest.raises(client.RefusedError, match="feed") as refused:
            connected.call("accept", id="feed")
        assert refused.value.code == -32005
        assert connected.call("status")["pid"] == daemon.process.pid

        daemon.stop(signal.SIGKILL)
        with pytest.raises(client.NotRunningError):
            connected.call("status")
    with pytest.raises(client.NotRunningError):
        client.call("status")


def test_a_suspended_daemon_gives_an_error_and_no_hang(daemon, monkeypatch):
    monkeypatch.setattr(client, "ANSWER_SECONDS", 0.1)
    daemon.process.send_signal(signal.SIGSTOP)
    try:
        until(lambda: psutil.Process(daemon.process.pid).status() == psutil.STATUS_STOPPED)
        with pytest.raises(client.CallError, match=rf"pid {daemon.process.pid}\) gave no answer"):
            client.call("status")
    finally:
        daemon.process.send_signal(signal.SIGCONT)


def test_a_record_is_read_as_it_was_written():
    fields = SOUND | {"program": "1.2", "holder_link": 3}
    record.write(record.Record(**fields))

    assert record.read()._asdict() == fields


@pytest.mark.parametrize(
    "damage",
    [
        *(b"", b"[]", b"{}", b"\xff", b"[" * 100_000),
        *({"pid": "1"}, {"port": 65536}, {"address": None}, {"address": "\0"}, {"lockfiles": "a"}),
    ],
    ids=lambda damage: str(damage)[:20],
)
def test_a_damaged_record_counts_as_none(damage):
    paths.record_file().parent.mkdir(parents=True)
    text = damage if isinstance(damage, bytes) else json.dumps(SOUND | damage).encode()
    paths.record_file().write_bytes(text)

    assert record.read() is None


@pytest.mark.parametrize("name", ["code-preview-a/control", "other/control"])
def test_an_address_that_is_no_socket_of_ours_is_not_removed(scratch, name):
    path = scratch.file(name, "kept")

    remove_socket(str(path))

    assert path.read_text() == "kept"


def test_a_temporary_folder_too_long_for_a_socket_still_works(world, scratch):
    daemon = world.daemon(env={"TMPDIR": scratch.folder("t" * 120)})

    assert client.call("status")["pid"] == daemon.process.pid


def test_only_the_first_release_is_refused_as_too_old():
    client.refuse_first_release()
    record.write(record.Record.stopped(1))
    client.refuse_first_release()
    record.write(record.Record(**SOUND, program="1.2"))
    client.refuse_first_release()

    record.write(record.Record(**SOUND))
    with pytest.raises(CallError, match="too old"):
        client.refuse_first_release()
