"""What an undo must leave as it is, and what it must bring back besides a file's bytes."""

import json
import os
import stat
import struct
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from server.turns.recording.activity import file_time
from server.turns.records import Turn
from server.turns.store.objects import blob_name
from server.turns.undo.files import Step
from server.turns.undo.undoing import Undoing
from tests.support.store import store  # noqa: F401
from tests.support.turns import LINES, Talker, git, tree
from tests.support.waiting import until

ACL = "system.posix_acl_access"


def acl(user=4321):
    """The owner and one other user may write, and the group nothing. `stat` calls that 660."""
    nobody = 0xFFFFFFFF
    entries = [(1, 6, nobody), (2, 6, user), (4, 0, nobody), (16, 6, nobody), (32, 0, nobody)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *each) for each in entries)


def xattrs(path):
    return {name: os.getxattr(path, name) for name in os.listxattr(path)}


def folders(root):
    found = (path for path in root.rglob("*") if path.is_dir())
    return {path.relative_to(root).as_posix(): stat.S_IMODE(path.stat().st_mode) for path in found}


def words(undone):
    return {file["name"]: file["words"] for file in undone["files"]}


def test_gits_data_in_a_turn_that_is_stored_already_is_not_written(talker, scratch):
    scratch.file(".bare/refs/heads/main", "old\n")
    scratch.file(".bare/packed-refs", "packed\n")
    with talker.turn():
        talker.shell("cd .bare; echo new > refs/heads/main; rm packed-refs; echo x > ../a; touch y")
    # Only now does it become a repository, so the record holds its files as the release's would.
    git(scratch, "init", "--bare", ".bare")
    data = tree(scratch.workspace / ".bare")

    undone = talker.undo(uncertain=True)
    left = dict.fromkeys([".bare/packed-refs", ".bare/refs/heads/main", ".bare/y"])
    assert words(undone) == dict.fromkeys(left, "left alone: it is git's own data") | {
        "a": "remove"
    }
    assert (tree(scratch.workspace / ".bare"), undone["is_whole"]) == (data, False)


def test_undos_in_a_folder_and_its_subfolder_may_run_at_once(world, talker, scratch):
    inner = Talker(world, "inner", folder=scratch.folder("project/sub"))
    for number in range(60):
        scratch.file(f"sub/outer{number}", f"outer {number}\n")
        scratch.file(f"sub/inner{number}", f"inner {number}\n")
    scratch.file("sub/both", LINES)
    before = tree(scratch.workspace)
    with talker.turn():
        talker.shell("sed -i s/outer/x/ sub/outer*; sed -i 's/^line 2$/x/' sub/both")
    with inner.turn():
        inner.shell("sed -i s/inner/y/ inner*; sed -i 's/^line 20$/y/' both")

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(Talker.undo, (talker, inner)))
    assert [each["is_whole"] for each in results] == [True, True]
    assert tree(scratch.workspace) == before


def test_an_undo_is_not_the_work_of_an_agent_in_the_folder_around(world, talker, scratch):
    inner = Talker(world, "inner", folder=scratch.folder("project/sub"))
    with inner.turn():
        inner.shell("echo a > a")
    with talker.turn():
        talker.shell("echo b > b")
        inner.undo()
    assert talker.statuses() == {"b": "created"}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("mv .env new; echo B=2 >> new", "new"),
        ("mv .env new; sed -i s/1/2/ new", "new"),
        ("cp .env new; rm .env", "new"),
        ("cp .env new; echo A=2 > .env; echo A=3 > other", "new"),
        ("mv .env settings; echo B=2 >> settings", "settings"),
        ("mv secrets/key new; echo more >> new", "new"),
        ("cp -r secrets public; rm -r secrets", "public/key"),
        ("mv ../outside new; echo more >> new", "new"),
    ],
)
def test_the_only_copy_of_what_was_not_recorded_stays_until_confirmed(
    talker, scratch, command, name
):
    files = {".gitignore": ".env\nsecrets\n", ".env": "A=1\n", "secrets/key": "key\n"}
    for each, text in {**files, "../outside": "notes\n", "settings": "x\n", "a": LINES}.items():
        scratch.file(each, text)
    with talker.turn():
        talker.shell(f"{command}; echo more >> a")
    moved = (scratch.workspace / name).read_bytes()

    assert [each for each, doubt in talker.doubts().items() if doubt] == [name]
    assert not talker.undo()["is_whole"]
    assert (scratch.workspace / name).read_bytes() == moved


def test_a_chmod_does_not_make_the_persons_edit_the_agents(world, daemon, scratch):
    talker = Talker(world, all_tools=True)
    file = scratch.file("tool.sh", "true\n")
    with talker.turn():
        file.write_text("mine\n")
        until(lambda: file_time() > file.stat().st_mtime)
        talker.shell("chmod +x tool.sh")
    assert talker.doubts() == {"tool.sh": "it changed while none of the agent's tools ran"}


def test_clearing_a_cache_makes_no_file_uncertain(talker, scratch):
    scratch.file(".gitignore", "__pycache__\n")
    scratch.file("__pycache__/a.pyc", "")
    with talker.turn():
        talker.shell("rm -r __pycache__; echo new > new.py")
    assert talker.doubts() == {"new.py": None}


@pytest.mark.parametrize(
    ("command", "doubted"),
    [
        ("sh clean.sh", ["copied"]),
        ("rm -r dist; sh clean.sh", ["copied"]),
        ("rm main.o", ["copied", "src/new.py"]),
    ],
)
def test_a_clean_up_casts_no_doubt_on_what_only_edit_tools_wrote(
    world, daemon, scratch, command, doubted
):
    talker = Talker(world, all_tools=True)
    files = {".gitignore": "*.o\ndist\n", "main.o": "code\n", "dist/a": "", "clean.sh": "rm *.o\n"}
    for name, text in files.items():
        scratch.file(name, text)
    with talker.turn():
        talker.shell("sed s/c/C/ main.o > copied")
        for name, text in [("src/new.py", "one\n"), ("src/new.py", "two\n"), ("copied", "Code!\n")]:
            with talker.tool(
                "Write", {"file_path": str(scratch.workspace / name), "content": text}
            ):
                scratch.file(name, text)
        talker.shell(command)
    assert [name for name, doubt in talker.doubts().items() if doubt] == doubted


def test_folders_are_as_they_were_and_the_undo_can_be_taken_back(talker, scratch):
    root = scratch.workspace
    scratch.file("private/in/key", "key\n")
    for name, mode in {"private": 0o700, "empty": 0o750, "gone": 0o711, "opened": 0o700}.items():
        scratch.folder(f"project/{name}").chmod(mode)
    before = folders(root), tree(root)
    with talker.turn():
        talker.shell(
            "rm -r private gone; seq 9 > empty/a; chmod 755 opened;"
            "mkdir -p new/empty; chmod 710 new; seq 99 > new/b"
        )
    after = folders(root), tree(root)

    undone = talker.undo()
    assert ((folders(root), tree(root)), undone["is_whole"]) == (before, True)
    talker.undo(undone["turn"], uncertain=True)
    assert (folders(root), tree(root)) == after


def test_a_folder_is_opened_up_only_once_confirmed_and_never_over_a_later_mode(talker, scratch):
    for name in ("closed", "later"):
        scratch.folder(f"project/{name}").chmod(0o755)
    with talker.turn():
        talker.shell("chmod 700 closed; chmod 775 later; echo a > a")
    (scratch.workspace / "later").chmod(0o700)

    assert words(talker.undo())["later/"] == "left alone: it has changed since"
    assert folders(scratch.workspace) == {"closed": 0o700, "later": 0o700}
    talker.undo(uncertain=True)
    assert folders(scratch.workspace) == {"closed": 0o755, "later": 0o700}


def test_acls_and_attributes_stay_or_come_back_and_none_is_inherited(talker, scratch):
    names = ["edited", "deleted", "moved", "replaced", "later", "folder/in"]
    paths = [scratch.file(name, name * 9 + "\n") for name in names]
    for path in paths:
        os.setxattr(path, ACL, acl())
        os.setxattr(path, "user.tag", b"mine")
    plain, folder = scratch.file("folder/plain", "plain\n"), scratch.workspace / "folder"
    os.setxattr(folder, "system.posix_acl_default", acl(99))
    everything = [*paths, plain, folder]
    expected = {path: (path.stat().st_mode, xattrs(path)) for path in everything}
    with talker.turn():
        talker.shell(
            "echo x | tee -a edited later; rm -r deleted folder; mv moved there;"
            "echo x > draft; mv draft replaced"
        )
    os.setxattr(scratch.workspace / "later", "user.tag", b"later")
    expected[scratch.workspace / "later"][1]["user.tag"] = b"later"

    assert talker.undo()["is_whole"]
    assert {path: (path.stat().st_mode, xattrs(path)) for path in everything} == expected


def test_hard_links_within_the_undo_are_linked_again_and_others_are_named(talker, scratch):
    one, lone = scratch.file("one", "old\n"), scratch.file("lone", "alone\n")
    os.link(one, scratch.workspace / "two")
    os.link(lone, scratch.root / "outside")
    with talker.turn():
        talker.shell("echo new | tee -a one lone")

    done = scratch.cli("turn", "undo", "--yes")
    assert (one.read_text(), one.samefile(scratch.workspace / "two")) == ("old\n", True)
    assert (lone.read_text(), (scratch.root / "outside").read_text()) == ("alone\n", "alone\nnew\n")
    assert [line.split()[0] for line in done.stdout.splitlines() if "hard link" in line] == ["lone"]
    assert "Undone" not in done.stdout


def test_a_damaged_copy_costs_its_own_file_alone(talker, scratch):
    for name in "abc":
        scratch.file(name, f"old {name}\n")
    with talker.turn():
        talker.shell("sed -i s/old/new/ a b c")
    for text in (b"old a\n", b"new b\n"):
        blob = blob_name(text)
        [file] = scratch.state.glob(f"turns/*/git/objects/{blob[:2]}/{blob[2:]}")
        file.unlink()
        file.touch()

    undone = talker.undo()
    damaged = "left alone: its copy in the history is damaged"
    assert words(undone) == {"a": damaged, "b": "restore", "c": "restore"}
    talker.undo(undone["turn"])
    assert (scratch.workspace / "b").read_text() == "new b\n"


def test_the_latest_turn_goes_by_sequence_when_the_clock_was_set_back(
    world, daemon, talker, scratch
):
    with talker.turn("good"):
        talker.shell("echo a > a")
    daemon.stop()
    [file] = scratch.state.glob("turns/*/turns/*.json")
    record = json.loads(file.read_text())
    hour_ahead = {"ended": record["ended"] + 3600, "sequence": record["sequence"] + 3_600_000}
    file.write_text(json.dumps(record | hour_ahead))
    world.daemon(forked=True)
    with talker.turn("bad"):
        talker.shell("echo b > b")

    assert scratch.cli("turn", "undo", "--yes").returncode == 0
    assert list(tree(scratch.workspace)) == ["a"]


@pytest.fixture
def ignore_case(monkeypatch, scratch):
    """Makes this process find a workspace's names in any case, and create them as given."""
    listdir = os.listdir

    def found(path):
        if not isinstance(path, Path) or not path.is_relative_to(scratch.workspace):
            return path
        there = scratch.workspace
        for part in path.relative_to(scratch.workspace).parts:
            names = listdir(there) if os.path.isdir(str(there)) else []  # noqa: PTH112
            there /= next((name for name in names if name.lower() == part.lower()), part)
        return there

    def folding(real):
        return lambda path, *more, **options: real(found(path), *more, **options)

    def renaming(real):
        def rename(old, new):
            is_respelled = found(Path(old)) == found(Path(new))
            real(found(Path(old)), found(new.parent) / new.name if is_respelled else found(new))

        return rename

    def start():
        for name in ("stat", "lstat", "unlink", "mkdir", "rmdir", "chmod", "listdir"):
            monkeypatch.setattr(os, name, folding(getattr(os, name)))
        for name in ("rename", "replace"):
            monkeypatch.setattr(os, name, renaming(getattr(os, name)))
        monkeypatch.setattr(Path, "read_bytes", folding(Path.read_bytes))

    return start


@pytest.mark.parametrize(
    "command",
    ["mv Readme README", "mv Readme README; seq 5 > README", "mv Src src; echo more >> src/a"],
)
async def test_a_rename_by_case_alone_is_undone_where_case_is_ignored(
    store,  # noqa: F811
    scratch,
    ignore_case,
    monkeypatch,
    command,
):
    store.sh("mkdir Src; echo only copy > Readme; seq 50 > Src/a; seq 90 99 > Src/b")
    states = [tree(scratch.workspace)]
    turn = Turn("agent", ("agent", "one"), None, "", time.time())
    await store.turn(command)
    await store.workspace.describe(turn, list(store.changes.values()), store.start, store.end)
    states.append(tree(scratch.workspace))

    ignore_case()
    assert (scratch.workspace / "rEaDmE").exists()
    for expected in states:
        undoing = Undoing(store.workspace, turn, list(map(Step, turn.changes)), [])
        await undoing.plan([], uncertain=True)
        await undoing.carry_out(None, [])
        assert [step.problem for step in undoing.steps if step.problem] == []
        assert tree(scratch.workspace) == expected
        turn = undoing.record
    monkeypatch.undo()


@pytest.mark.parametrize(
    ("command", "row"),
    [
        ("echo B=2 >> .env", {".env": "left alone: it is not recorded: git ignores it"}),
        ("mkdir made", {"made/": "remove"}),
    ],
)
def test_the_turn_before_is_never_undone_in_place_of_the_latest(
    world, daemon, scratch, command, row
):
    talker = Talker(world, all_tools=True)
    scratch.file(".gitignore", ".env\n")
    scratch.file(".env", "A=1\n")
    with talker.turn("good"):
        talker.shell("echo good > good")
    with talker.turn("bad"):
        talker.shell(command)
        scratch.folder("project/mine")
    with talker.turn("only a question"):
        scratch.folder("project/mine too")

    done = scratch.cli("turn", "undo", "--yes")
    assert dict([done.stdout.splitlines()[1].split(None, 1)]) == row
    assert ("Undone" in done.stdout, done.returncode) == ("made/" in row, ".env" in row)
    assert (scratch.workspace / "good").exists()
    assert folders(scratch.workspace).keys() == {"mine", "mine too"}


@pytest.mark.parametrize("target", ["new", "existing"])
def test_a_moved_text_stays_while_its_old_place_is_left_alone(talker, scratch, target):
    scratch.file("a", LINES)
    scratch.file("existing", "other\n")
    with talker.turn():
        talker.shell(f"mv a {target}; echo more >> {target}; echo fresh > a; echo b > b")
    scratch.file("a", "mine\n")

    assert words(talker.undo()) == {
        "a": "left alone: later changes conflict with the undo",
        "b": "remove",
        target: "left alone: it has the text of a, which is left alone",
    }
    assert talker.undo(paths=[str(scratch.workspace / target)])["is_whole"]
