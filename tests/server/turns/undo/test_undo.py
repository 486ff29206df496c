import contextlib
import itertools
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.daemon import control
from tests.support.scratch import COMMAND
from tests.support.turns import LINES, Talker, git, tree, with_lines


def actions(undone):
    return {file["name"]: file.get("problem", file["action"]) for file in undone["files"]}


NAMES = st.lists(
    st.sampled_from(["a", "b", "c d", "é\n*", ":(x)", os.fsdecode(b"\xff")]), min_size=1, max_size=3
).map("/".join)
CONTENTS = st.sampled_from([LINES, with_lines(_3="x"), "", "a\r\nb", "\0\1"]).map(str.encode)
OPERATIONS = st.lists(
    st.one_of(
        st.tuples(st.just("write"), NAMES, CONTENTS | st.binary(max_size=8)),
        st.tuples(st.just("link"), NAMES, NAMES | st.sampled_from(["..", "../outside"])),
        st.tuples(st.just("edit"), st.integers(0, 50), CONTENTS),
        st.tuples(
            st.just("chmod"), st.integers(0, 50), st.sampled_from([0o600, 0o755, 0o660, 0o710])
        ),
        st.tuples(st.just("move"), st.integers(0, 50), NAMES),
        st.tuples(st.just("remove"), st.integers(0, 50), st.none()),
    ),
    min_size=1,
    max_size=10,
)


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_room(root, name):
    """Whatever is in the way goes, so that files and folders take each other's places."""
    path = root
    for part in name.split("/")[:-1]:
        path /= part
        if path.is_symlink() or not path.is_dir():
            remove(path)
            path.mkdir()
    remove(root / name)
    return root / name


def apply(root, operations):
    for kind, subject, value in operations:
        there = sorted(path for path in root.rglob("*"))
        if kind == "write":
            make_room(root, subject).write_bytes(value)
        elif kind == "link":
            make_room(root, subject).symlink_to(value)
        elif there and (path := there[subject % len(there)]):
            is_file = not path.is_symlink() and path.is_file()
            if kind == "remove":
                remove(path)
            elif kind == "move":
                aside = path.rename(root.with_name("aside"))
                aside.rename(make_room(root, value))
            elif is_file:
                path.chmod(value) if kind == "chmod" else path.write_bytes(value)


def state(root):
    return tree(root), {Path(folder) for folder, _, _ in os.walk(root)}


def as_git_sees(files):
    return {
        n: (mode if mode == "link" else mode & 0o100, data) for n, (mode, data) in files.items()
    }


def test_any_operations_are_undone_exactly_and_so_is_the_undo(world, daemon, scratch):
    numbers = itertools.count()
    outside = scratch.folder("outside")
    (outside / "a").write_text("not ours")
    untouched = tree(outside)

    @settings(max_examples=50, phases=[Phase.generate])
    @given(OPERATIONS, OPERATIONS)
    def check(first, second):
        root = scratch.folder(f"example {next(numbers)}")
        talker = Talker(world, root.name, folder=root)
        apply(root, first)
        before = state(root)
        with talker.turn():
            apply(root, second)
        after = state(root)
        if before == after:
            assert talker.turns() == []
            return
        # A file that was moved and then rewritten could have come from anywhere.
        undone = talker.undo(uncertain=True)
        assert state(root) == before, undone
        talker.undo(undone["turn"])
        assert (state(root), tree(outside)) == (after, untouched)

    check()


def test_the_patch_takes_the_files_from_before_the_turn_to_after_it(talker, scratch):
    git(scratch, "init")
    for name, content in {
        "a b": "one\r\n",
        "old": LINES,
        "bin": "\0",
        "é": "x",
        "sub/x": "",
    }.items():
        scratch.file(name, content)
    scratch.file("latin", b"caf\xe9\n")
    with talker.turn():
        talker.shell(
            "printf 'two\\r\\n' > 'a b'; mv old new; echo x >> new; printf '\\0\\1' > bin; rm é;"
            "ln -s new link; chmod +x sub/x; printf '\\351\\n' >> latin"
        )
    after = tree(scratch.workspace)
    patch = scratch.cli("turn", "diff", text=False, cwd=scratch.workspace / "sub").stdout
    talker.undo()
    assert tree(scratch.workspace) != after

    git(scratch, "apply", given=patch)
    assert as_git_sees(tree(scratch.workspace)) == as_git_sees(after)


def test_later_work_stays_and_a_conflict_is_left_alone(talker, scratch):
    for name in ("merges", "conflicts", "deleted since", "comes back"):
        scratch.file(name, LINES if name != "comes back" else "other\n")
    scratch.file("moved", LINES * 2)
    with talker.turn():
        for name in ("merges", "conflicts", "deleted since"):
            scratch.file(name, with_lines(_2="agent"))
        talker.shell("echo new > created; rm 'comes back'; mv moved there")
    scratch.file("merges", with_lines(_2="agent", _20="later")).chmod(0o750)
    scratch.file("conflicts", with_lines(_2="agent, then me"))
    scratch.file("there", LINES * 2 + "later\n")
    scratch.file("created", "new\nand mine\n")
    scratch.file("comes back", "mine\n")
    (scratch.workspace / "deleted since").unlink()
    expected = tree(scratch.workspace)
    expected["merges"] = 0o750, with_lines(_20="later").encode()
    expected["moved"] = expected.pop("there")

    assert actions(talker.undo()) == {
        "merges": "merge",
        "there": "move back",
        "conflicts": "later changes conflict with the undo",
        "created": "it has changed since",
        "comes back": "it was created again since",
        "deleted since": "it was deleted since",
    }
    assert tree(scratch.workspace) == expected
    assert "turn" not in talker.undo()
    assert tree(scratch.workspace) == expected


@pytest.mark.parametrize("kind", ["folder", "file"])
def test_an_undo_follows_no_symlink_out_of_the_workspace(talker, scratch, kind):
    scratch.file("sub/edited", "old\n")
    scratch.file("sub/gone", "gone\n")
    with talker.turn():
        talker.shell("echo new > sub/edited; rm sub/gone; echo made up > sub/created")
    outside = (scratch.workspace / "sub").rename(scratch.root / "outside")
    if kind == "folder":
        (scratch.workspace / "sub").symlink_to(outside)
    else:
        for name in ("edited", "gone", "created"):
            scratch.folder("project/sub").joinpath(name).symlink_to(outside / name)
    before = tree(outside), tree(scratch.workspace)

    assert "turn" not in talker.undo()
    assert (tree(outside), tree(scratch.workspace)) == before


def test_a_file_is_replaced_in_one_step(talker, scratch):
    file = scratch.file("a", "old\n")
    with talker.turn():
        file.write_text("new\n")
    with file.open() as reader:
        talker.undo()
        assert (reader.read(), file.read_text()) == ("new\n", "old\n")


def test_a_folder_with_later_files_is_not_replaced(talker, scratch):
    scratch.file("x", "a file\n")
    with talker.turn():
        talker.shell("rm x; mkdir x; seq 100 > x/agents")
    scratch.file("x/mine", "mine\n")
    assert actions(talker.undo()) == {
        "x": "it is a folder with other files now",
        "x/agents": "remove",
    }
    assert list(tree(scratch.workspace)) == ["x/mine"]


CRASHING = """
import os, pathlib, server.__main__ as program
replace = pathlib.Path.replace
def dying(self, target):
    return os._exit(9) if pathlib.Path(target).name == "c" else replace(self, target)
pathlib.Path.replace = dying
program.main()
"""


@pytest.mark.parametrize("direction", ["back", "on"])
def test_an_undo_that_a_crash_cut_short_can_be_undone_or_finished(world, scratch, direction):
    daemon, talker = world.daemon(command=[sys.executable, "-I", "-c", CRASHING]), Talker(world)
    for name in "abcd":
        scratch.file(name, LINES)
    with talker.turn():
        for name in "abcd":
            scratch.file(name, with_lines(_2="agent"))
    scratch.file("a", with_lines(_2="agent", _20="mine"))
    after, turn = tree(scratch.workspace), talker.latest()["id"]
    with contextlib.suppress(ValueError):
        control(scratch, "turn/undo", turn=turn)
    assert daemon.process.wait(20) == 9
    assert [tree(scratch.workspace)[name] == after[name] for name in "bc"] == [False, True]

    world.daemon()
    undo = talker.turns()[0]
    assert (undo["undoes"], undo["ending"]) == (turn, "interrupted")
    talker.undo(undo["id"] if direction == "back" else turn)
    undone = {name: (0o644, LINES.encode()) for name in "bcd"}
    undone["a"] = 0o644, with_lines(_20="mine").encode()
    assert tree(scratch.workspace) == (after if direction == "back" else undone)


def test_the_model_hears_once_of_an_undo_and_of_its_taking_back(world, talker, scratch):
    scratch.file("a", "old\n")
    with talker.turn():
        talker.shell("echo new > a; echo b > b")
    undo = talker.undo(reason="not now")["turn"]

    assert Talker(world, "another").prompt() == ""
    assert talker.prompt() == (
        "The user undid your change to a and 1 more. Their reason: not now\n\n"
        "The user undid these earlier changes of yours:\n- a is as it was\n- b is removed"
    )
    assert talker.prompt() == ""
    talker.undo(undo, paths=[str(scratch.workspace / "b")])
    assert talker.prompt() == "The user took an undo back:\n- your change to b stands"
    assert {n: f.get("review") for n, f in talker.files().items()} == {"a": "undone", "b": None}


@pytest.mark.parametrize(
    "form",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.removesuffix("\n").encode(),
        lambda text: text.replace("line 9", "é").encode("latin-1"),
        lambda text: text.replace("5\n", "5\r\n").encode(),
    ],
    ids=["CRLF", "BOM", "no final newline", "Latin-1", "mixed"],
)
def test_undoing_one_hunk_keeps_the_files_form(talker, scratch, form):
    file = scratch.file("a", form(LINES))
    with talker.turn():
        file.write_bytes(form(with_lines(_2="one", _20="two")))
    where = {"turn": talker.latest()["id"], "name": "a"}
    text = talker.call("show", **where)["new"].replace("two", "line 20")

    talker.call("decide", **where, action="keep", text=text)
    assert file.read_bytes() == form(with_lines(_2="one"))
    talker.undo()
    assert file.read_bytes() == form(LINES)


@pytest.mark.parametrize("content", [b"\0binary", "text\n".encode("utf-16")])
def test_what_cannot_be_written_from_lines_is_decided_whole(talker, daemon, scratch, content):
    with talker.turn():
        file = scratch.file("a", content)
    reply = daemon.call(
        "turn/decide", turn=talker.latest()["id"], name="a", action="keep", text="x"
    )
    assert reply["error"]["message"] == "a can only be kept or undone whole"
    assert file.read_bytes() == content


def test_taking_back_the_second_of_two_partial_undos_leaves_the_first(talker, scratch):
    scratch.file("a", LINES)
    with talker.turn():
        scratch.file("a", with_lines(_2="x", _15="y", _28="z"))
    where = {"turn": talker.latest()["id"], "name": "a"}
    talker.call("decide", **where, action="keep", text=with_lines(_15="y", _28="z"))
    second = talker.call("decide", **where, action="keep", text=with_lines(_28="z"))["turn"]

    third = talker.undo(second)["turn"]
    assert talker.call("show", **where)["new"] == with_lines(_15="y", _28="z")
    assert talker.prompt().endswith("your change to a stands in part; read the file")
    talker.undo(third)
    assert talker.call("show", **where)["new"] == with_lines(_28="z")


def test_a_rename_is_no_hunk_and_its_halves_go_together(talker, daemon, scratch):
    scratch.file("a", LINES)
    with talker.turn():
        talker.shell("mv a b; echo more >> b")
    where = {"turn": talker.latest()["id"], "name": "b"}
    talker.call("decide", **where, action="keep", text=LINES)
    assert tree(scratch.workspace) == {"b": (0o644, LINES.encode())}

    undo = talker.undo()["turn"]
    assert "b is undone" in daemon.call("turn/decide", **where, action="keep")["error"]["message"]
    talker.undo(undo, paths=[str(scratch.workspace / "a")])
    assert list(tree(scratch.workspace)) == ["b"]


def test_what_cannot_be_read_or_written_costs_no_other_file(world, scratch):
    ordinary = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    world.daemon(command=[*ordinary, *COMMAND])
    talker = Talker(world)
    for name in ("closed", "shut/a", "fixed/a", "open"):
        scratch.file(name, "old\n")
    for name in ("closed", "shut"):
        (scratch.workspace / name).chmod(0)
    with talker.turn():
        for name in ("fixed/a", "open"):
            scratch.file(name, "new\n")
        (scratch.workspace / "closed").chmod(0o644)
    (scratch.workspace / "fixed").chmod(0o555)

    done = actions(talker.undo())
    for name in ("shut", "fixed"):
        (scratch.workspace / name).chmod(0o755)
    assert done == {
        "fixed/a": "Permission denied",
        "open": "restore",
        "closed": "it is not recorded: it cannot be read: Permission denied",
    }
    assert list(talker.files(talker.turns()[0])) == ["open"]
