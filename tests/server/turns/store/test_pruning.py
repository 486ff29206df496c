"""What the history keeps, and in which order."""

import json
import os
import time

from server.config import Config
from server.gate.policy import Policy
from server.turns.archive import Archive
from server.turns.records import Turn
from server.turns.store import pruning
from tests.support.waiting import until

SMALL = Config(history_mib=1)


async def record(store, prompt, script, *, reviewed=False, ended=None):
    await store.turn(script)
    turn = Turn("agent", ("agent", "one"), None, prompt, 0, ended=ended or time.time())
    await store.workspace.describe(turn, list(store.changes.values()))
    for change in turn.changes:
        change.review = "kept" if reviewed else None
    await store.workspace.history.save(turn)
    return turn


def noise(name, size):
    return f"head -c {size} /dev/urandom > {name}"


async def kept_by(store, config):
    await pruning.prune(store.workspace, config)
    return {turn.prompt: turn.problem for turn in store.workspace.history.turns}


async def test_large_turns_do_not_push_out_the_only_copy_of_a_draft(store):
    store.sh(f"echo my draft > draft; {noise('junk', 1_500_000)}")
    first = await record(store, "draft", "rm draft")
    await record(store, "zeros", "head -c 20000000 /dev/zero > zeros")
    await record(store, "no zeros", "rm zeros")
    await record(store, "still in the workspace", noise("asset", 1_500_000))
    await record(store, "newest", "rm junk")

    assert list((await kept_by(store, SMALL)).values()) == [None] * 5
    await store.workspace.collect_garbage()
    assert await store.workspace.objects.get(first.changes[0].before) == b"my draft\n"


async def test_unreviewed_turns_go_last_and_leave_a_stub(store):
    store.sh("; ".join(noise(name, 400_000) for name in "abcd"))
    await record(store, "a", "rm a")
    await record(store, "b", "rm b", reviewed=True)
    await record(store, "c", "rm c")
    assert await kept_by(store, SMALL) == {"a": None, "c": None}

    await record(store, "d", "rm d")
    cause = "it was pruned before you reviewed a, as the history was larger than history_mib = 1"
    assert await kept_by(store, SMALL) == {"a": cause, "c": None, "d": None}


async def test_the_count_of_turns_spares_the_unreviewed_too(store, monkeypatch):
    monkeypatch.setattr(pruning, "TURNS", 2)
    for name in "abc":
        await record(store, name, f"touch {name}", reviewed=name != "a")
    assert await kept_by(store, Config()) == {"a": None, "c": None}


async def test_turns_keep_their_order_when_the_clock_is_set_back(store, scratch):
    first = await record(store, "first", "touch a", ended=time.time() + 3600)
    await record(store, "second", "touch b")
    await store.workspace.history.save(first)
    store.open(scratch.workspace)
    assert [turn.prompt for turn in store.workspace.history.turns] == ["first", "second"]


async def test_the_person_is_told_once_and_no_folder_is_kept_for_being_asked_about(store, scratch):
    archive, told = Archive(scratch.root / "archive", Policy()), []
    archive.on_notice.append(lambda caller, text: told.append((caller.folder, text)))
    assert (archive.around(scratch.workspace), archive.workspaces) == (None, {})
    store.workspace = archive.workspace(scratch.workspace)
    store.snapshots = store.workspace.snapshots
    for name in "ab":
        await record(store, name, f"touch {name}", ended=1000)
        await archive._prune(store.workspace, Config())

    first, second = store.workspace.history.turns
    assert told == [(scratch.workspace, f"turn {first.id} is gone: {first.problem}")]
    assert "before you reviewed b" in second.problem


def stored_bytes(scratch):
    try:
        return sum(file.stat().st_size for file in scratch.state.glob("turns/*/git/objects/*/*"))
    except FileNotFoundError:
        # A collection is under way.
        return float("inf")


def limit_to_one_mib(scratch):
    scratch.config.parent.mkdir(parents=True, exist_ok=True)
    scratch.config.write_text("history_mib = 1\n")


def test_history_is_pruned_by_size_and_what_is_left_still_undoes(talker, scratch):
    limit_to_one_mib(scratch)
    versions = [os.urandom(600_000) for _ in range(4)]
    for version in versions:
        with talker.turn():
            scratch.file("big", version)

    until(lambda: [turn["files"] for turn in talker.turns()] == [1, 0, 0, 0])
    talker.undo()
    assert (scratch.workspace / "big").read_bytes() == versions[-2]
    until(lambda: stored_bytes(scratch) < 1_300_000)


def test_the_snapshots_of_tool_calls_do_not_pile_up(talker, scratch):
    limit_to_one_mib(scratch)
    first = scratch.file("big", os.urandom(250_000)).read_bytes()
    with talker.turn():
        for _ in range(8):
            talker.shell(noise("big", 250_000))
        until(lambda: stored_bytes(scratch) < 800_000)
    talker.undo()
    assert (scratch.workspace / "big").read_bytes() == first


def test_history_is_pruned_by_age(world, daemon, talker, scratch):
    def restart_long_after(daemon, field):
        daemon.stop()
        (file,) = scratch.state.glob("turns/*/turns/*.json")
        file.write_text(json.dumps({**json.loads(file.read_text()), field: 1000.0}))
        for path in scratch.state.glob("turns/*/git/*"):
            os.utime(path, (1000, 1000))
        return world.daemon()

    with talker.turn():
        scratch.file("a", "")
    daemon = restart_long_after(daemon, "ended")
    until(lambda: not list(scratch.state.glob("turns/*/git")))
    until(lambda: daemon.status()["changes"] == {})
    listed = scratch.cli("turn", "list")
    assert "pruned before you reviewed a, as it was older than" in listed.stdout + listed.stderr

    restart_long_after(daemon, "pruned")
    until(lambda: not list(scratch.state.glob("turns/*")))
    assert talker.turns() == []
    with talker.turn():
        scratch.file("b", "")
    assert talker.statuses() == {"b": "created"}
