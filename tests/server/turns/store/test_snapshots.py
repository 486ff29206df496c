"""What a snapshot knows besides its files, and what one bad file or object costs."""

import json
import os
import shutil
import time

import pytest

from protocol.errors import TurnError
from server.turns.records import Turn
from server.turns.store.extras import Extras, ExtrasFiles
from server.turns.store.objects import blob_name


async def described(store):
    turn = Turn("agent", ("agent", "one"), None, "", time.time())
    await store.workspace.describe(turn, list(store.changes.values()), store.start, store.end)
    return turn


async def test_a_turn_knows_how_its_folders_were(store):
    store.sh("mkdir -p private/in empty gone/empty other; chmod 700 private; touch private/in/a")
    await store.turn("rm -r private gone; touch empty/a; mkdir -p new/empty")
    turn = await described(store)
    assert turn.folders == {
        **dict.fromkeys(["gone/", "gone/empty/", "private/in/"], (0o755, None)),
        **dict.fromkeys(["new/", "new/empty/"], (None, 0o755)),
        "empty/": (0o755, 0o755),
        "private/": (0o700, None),
    }


async def test_a_turn_knows_the_attributes_that_its_files_had(store, scratch):
    for path in (scratch.file("d/a", "a"), scratch.file("other", ""), scratch.workspace / "d"):
        os.setxattr(path, "user.tag", b"\1")
    await store.turn("rm -r d")
    assert (await described(store)).attributes == dict.fromkeys(
        ["d/", "d/a"], ({"user.tag": "01"}, {})
    )


@pytest.mark.parametrize("edit", ["", "echo other > Src/A"])
async def test_a_rename_by_case_is_one_change_whatever_its_text(store, edit):
    store.sh("mkdir src; seq 30 > src/a")
    await store.turn(f"mv src/a src/A; mv src Src; {edit}")
    (change,) = (await described(store)).changes
    counts = (1, 30) if edit else (0, 0)
    assert (change.old_name, change.name, change.added, change.removed) == (
        "src/a",
        "Src/A",
        *counts,
    )


async def test_changes_while_no_daemon_ran_are_seen(store, scratch):
    store.sh("echo one > a; touch -t 200101010101 a; touch b c d")
    start = await store.workspace.snapshot(afresh=True)
    store.sh("echo two > a; touch -t 200101010101 a; chmod 600 b c d")
    store.open(scratch.workspace)
    changes = await store.snapshots.between(start, await store.workspace.snapshot())
    modes = {name: change.after.mode & 0o777 for name, change in changes.items()}
    assert modes == {"a": 0o644, "b": 0o600, "c": 0o600, "d": 0o600}


def test_a_side_file_has_a_version_and_the_first_still_opens(tmp_path):
    files = ExtrasFiles(tmp_path)
    (tmp_path / "first").write_text('[384, {"tool": 33256}, [".env", "build/"]]')
    first = files.load("first")
    assert first == Extras(0o600, {"tool": 0o100750}, frozenset({".env", "build/"}), folders=None)

    file = tmp_path / files.save(first)
    assert files.load(file.name) == first
    file.write_text(json.dumps({**json.loads(file.read_text()), "version": 3}))
    with pytest.raises(TurnError, match="has version 3; upgrade"):
        files.load(file.name)


@pytest.mark.parametrize("failure", ["exit 128", ': > "$GIT_INDEX_FILE.lock"; kill -BUS $$'])
async def test_a_file_that_git_cannot_store_costs_that_file_alone(
    store, scratch, monkeypatch, failure
):
    """Git dies in these two ways when a file is rewritten or truncated while it reads it."""
    shim = scratch.folder("bin") / "git"
    shim.write_text(
        f"""#!/bin/sh
        case "$*" in *"update-index --add"*)
            cat > "$0.input"; exec < "$0.input"
            if [ -e busy ] && grep -aq dev.db "$0.input"; then {failure}; fi
        esac
        exec {shutil.which("git")} "$@"
        """
    )
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{shim.parent}:{os.environ['PATH']}")
    store.sh("echo 1 > dev.db")

    changed = await store.turn("touch busy a z; echo 2 > dev.db")
    assert (changed.keys(), store.unrecorded.keys()) == ({"busy", "a", "z"}, {"dev.db"})
    assert (await store.turn("rm a"), store.unrecorded) == ({"a": "deleted"}, {})
    changed = await store.turn("rm busy; echo 3 > dev.db")
    assert (changed, store.unrecorded.keys()) == ({"busy": "deleted"}, {"dev.db"})
    assert await store.turn("echo 4 > dev.db") == {"dev.db": "modified"}


async def test_a_huge_file_is_named_and_not_stored(store, scratch):
    os.truncate(scratch.file("disk.img", ""), 2 << 30)
    assert (await store.turn("touch a"), store.unrecorded) == ({"a": "created"}, {})
    assert await store.turn("echo x >> disk.img") == {}
    assert store.unrecorded == {"disk.img": "it is larger than 128 MiB"}


DAMAGE = {
    "empty": lambda data: b"",
    "cut short": lambda data: data[:-6],
    "zeros": lambda data: bytes(len(data)),
}


def damage(files, how=DAMAGE["empty"]):
    files = [file for file in files if file.is_file()]
    assert files
    for file in files:
        file.chmod(0o600)
        file.write_bytes(how(file.read_bytes()))


def object_of(store, data):
    name = blob_name(data)
    return store.folder / "git/objects" / name[:2] / name[2:]


@pytest.mark.parametrize("how", DAMAGE.values(), ids=DAMAGE)
@pytest.mark.parametrize(
    ("pattern", "restarts"), [("**/*", True), ("git/objects/*/*", False), ("git/*index*", False)]
)
async def test_damage_between_turns_costs_nothing(store, scratch, how, pattern, restarts):
    store.sh("mkdir d; echo one > d/a")
    await store.turn("echo two > d/a")
    await described(store)
    store.sh("echo one > d/a")
    await store.workspace.snapshot()
    damage(store.folder.glob(pattern), how)
    if restarts:
        store.open(scratch.workspace)

    assert await store.turn("echo two > d/a") == {"d/a": "modified"}
    (change,) = (await described(store)).changes
    texts = await store.workspace.objects.get_all([change.before.blob, change.after.blob])
    assert texts == [b"one\n", b"two\n"]


async def test_an_object_that_a_power_cut_damaged_is_found_at_the_start(
    store, scratch, monkeypatch
):
    await store.turn("echo one > a")
    damage([object_of(store, b"one\n")], DAMAGE["cut short"])
    # The index reached the disk after the object, and the machine has started again since.
    os.utime(store.folder / "git/index", (time.time() + 60,) * 2)
    monkeypatch.setattr("psutil.boot_time", lambda: time.time() + 90)
    store.open(scratch.workspace)
    assert await store.turn("rm a") == {"a": "deleted"}
    assert await store.workspace.objects.get(store.changes["a"].before) == b"one\n"


async def test_an_object_that_cannot_be_made_again_costs_its_file_alone(store):
    await store.turn("echo one > a; echo twin > b; echo twin > c")
    damage([object_of(store, b"one\n"), object_of(store, b"twin\n")])

    assert await store.turn("echo two > a; rm b") == {"b": "deleted"}
    assert store.unrecorded == {"a": "its copy in the history is damaged"}
    assert (await described(store)).changes[0].removed == 1
    assert await store.turn("echo one > a") == {"a": "modified"}


async def test_storing_bytes_mends_their_damaged_object(store):
    objects = store.workspace.objects
    await store.turn("echo one > a")
    damage([object_of(store, b"one\n")])
    assert await objects.get_all([await objects.put(b"one\n")]) == [b"one\n"]
