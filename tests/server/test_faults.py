"""The daemon is stopped or killed, or an agent stops reading."""

import ctypes
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.raw_agent import RawAgent, diff_call
from tests.support.waiting import until

MEGABYTE = "x" * 2**20


@pytest.fixture
def raw(daemon):
    with closing(RawAgent(daemon)) as raw:
        yield raw


@pytest.fixture
def path(scratch):
    return scratch.file("a.txt", "old\n")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGINT", "SIGHUP"])
def test_a_signal_answers_every_call_and_cleans_up(world, scratch, path, name):
    # Whatever runs the tests may ignore SIGHUP, which the daemon would inherit and honour.
    daemon = world.daemon(preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    agents = [world.agent(daemon) for _ in range(3)]
    waiting = [agent.open_diff(path, "new\n", tab) for agent in agents for tab in "ab"]
    daemon.wait_for_previews(6)
    on_their_way = [agents[0].open_diff(path, "new\n", str(tab)) for tab in range(50)]

    assert daemon.stop(getattr(signal, name)) == 0

    assert {call.error()["code"] for call in waiting + on_their_way} == {-32004}
    assert "stopped before a decision" in waiting[0].error()["message"]
    assert path.read_text() == "old\n"
    assert [*scratch.lockfiles.iterdir(), *scratch.tmp.glob("code-preview-*")] == []


def test_an_accept_just_before_a_stop_keeps_file_saved(daemon, agent, path):
    call = agent.open_diff(path, MEGABYTE * 8)
    daemon.call("accept", id=daemon.wait_for_previews(1)[0]["id"])

    assert daemon.stop() == 0
    assert call.accepted() == MEGABYTE * 8


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_the_next_daemon_takes_the_same_port(world, scratch, daemon, agent, path, name):
    agent.open_diff(path, "lost\n")
    (orphan,) = daemon.wait_for_previews(1)
    daemon.stop(getattr(signal, name))

    successor = world.daemon()

    assert successor.port == daemon.port
    assert successor.token != daemon.token
    assert list(scratch.lockfiles.iterdir()) == [daemon.lockfile]
    call = world.agent(successor).open_diff(path, "new\n")
    (preview,) = successor.wait_for_previews(1)
    assert successor.call("accept", id=orphan["id"])["error"]["code"] == -32005
    successor.call("accept", id=preview["id"])
    assert call.accepted() == "new\n"


def fill_the_way_to(raw, daemon, path):
    """Leave the daemon with a reply that is too large for the sockets' buffers."""
    raw.send(diff_call("large", path, MEGABYTE * 16))
    daemon.call("accept", id=daemon.wait_for_previews(1)[0]["id"])


def test_an_agent_that_does_not_read_holds_up_only_itself(daemon, raw, agent, path):
    fill_the_way_to(raw, daemon, path)
    count, sent, other = 100, [], path.with_name("other.txt")

    def flood():
        for number in range(count):
            raw.send(diff_call(number, path, MEGABYTE))
            sent.append(number)

    with ThreadPoolExecutor(1) as pool:
        flooding = pool.submit(flood)
        until(lambda: sent)
        # Each review takes the daemon's loop round many times, and any of them could read a call.
        for number in range(30):
            call = agent.open_diff(other, f"{number}\n")
            assert call.is_pending()
            (preview,) = (p for p in daemon.previews() if p["path"] == str(other))
            daemon.call("accept", id=preview["id"])
            assert call.accepted() == f"{number}\n"

        # What was taken is in the sockets' buffers and the two-frame queue.
        assert len(sent) < count / 2
        assert len(daemon.previews()) <= 1
        replies = [raw.read() for _ in range(count)]
        flooding.result()

    assert [reply["id"] for reply in replies] == ["large", *range(count - 1)]
    assert replies[0]["result"]["content"][1]["text"] == MEGABYTE * 16


def test_an_agent_that_does_not_read_cannot_hold_up_a_stop(scratch, daemon, raw, agent, path):
    fill_the_way_to(raw, daemon, path)
    call = agent.open_diff(path, "new\n")

    assert daemon.stop() == 0

    assert call.error()["code"] == -32004
    assert list(scratch.lockfiles.iterdir()) == []


def test_an_agent_that_dies_while_not_reading_is_forgotten(daemon, raw, path):
    raw.send(diff_call(1, path, "new\n", "kept"), diff_call(2, path, MEGABYTE * 16))
    daemon.call("accept", id=daemon.wait_for_previews(2)[1]["id"])
    raw.send(*(diff_call(number, path, "new\n") for number in range(3, 20)))

    raw.close()

    until(lambda: daemon.status()["agents"] == [], daemon.status)
    assert daemon.previews() == []


def obey_file_modes():
    """Root reads any file, unless it gives up CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH."""
    drop_from_bounding_set = 24
    for capability in (1, 2) if os.geteuid() == 0 else ():
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0) == 0


def test_a_file_without_read_permission_is_refused(world, path):
    daemon = world.daemon(preexec_fn=obey_file_modes)
    agent = world.agent(daemon)
    waiting = agent.open_diff(path, "new\n")
    (preview,) = daemon.wait_for_previews(1)

    path.chmod(0)

    cause = f"{path} is unreadable: Permission denied"
    assert agent.open_diff(path, "new\n").error() == {"code": -32001, "message": cause}
    assert cause in daemon.call("accept", id=preview["id"])["error"]["message"]
    assert waiting.is_pending()
