import pytest

from tests.released import unpack
from tests.support.turns import Talker, tree

FIRST, INTERRUPTED, RIVAL, OPEN, UNRECORDED = (
    {"id": each} for each in ("f4df6b3e", "671fc2af", "4393e9a4", "4ca7466e", "55011667")
)
# The undos of parts of the first turn, oldest first.
FIRST_HUNK, SECOND_HUNK, DELETION = "f571d57e", "4e3b8a5c", "55756dd4"
NUMBERS = b"1\n2\n3\n4\n5\n6\n7\n8\n9\n"


@pytest.fixture
def talker(world, scratch):
    unpack(scratch, "history")
    world.daemon(forked=True)
    return Talker(world, "one")


def rows(items, *keys):
    return [tuple(item.get(key) for key in keys) for item in items]


def test_turns_and_undos_are_listed_with_every_value(talker, scratch):
    turns = talker.call("list")["turns"]
    assert rows(turns, "id", "agent", "prompt", "ending", "undoes", "files", "unreviewed") == [
        (RIVAL["id"], "Claude Code", "rival", "stopped", None, 2, 2),
        (UNRECORDED["id"], "Claude Code", "at home", "unrecorded", None, 0, 0),
        (INTERRUPTED["id"], "Claude Code", "interrupted", "interrupted", None, 2, 2),
        (DELETION, "you", "undo of f4df6b3e", "stopped", FIRST["id"], 1, 0),
        (SECOND_HUNK, "you", "undo of f4df6b3e", "stopped", FIRST["id"], 1, 0),
        (FIRST_HUNK, "you", "undo of f4df6b3e", "stopped", FIRST["id"], 1, 0),
        (FIRST["id"], "Claude Code", "first", "stopped", None, 7, 4),
    ]
    assert rows(turns[-1:], "began", "ended", "workspace") == [
        (1798692985.952737, 1798692986.171105, str(scratch.workspace))
    ]
    assert turns[1]["problem"] == f"{scratch.home} is or holds your home folder"
    files = talker.files(FIRST).values()
    assert rows(files, "name", "old_name", "status", "added", "removed", "review", "remarks") == [
        ("gone.txt", None, "deleted", 0, 1, "undone", []),
        ("hunks.txt", None, "modified", 3, 3, "partly undone", []),
        ("image.bin", None, "created", None, None, "kept", ["binary"]),
        ("link", None, "created", 1, 0, None, ["symlink"]),
        ("new.txt", "old.txt", "modified", 0, 0, None, ["renamed from old.txt"]),
        ("page.txt", None, "modified", 1, 1, None, []),
        ("tool.sh", None, "modified", 0, 0, None, ["mode 664 to 750"]),
    ]
    shown = talker.call("show", turn=FIRST["id"], name="hunks.txt")
    assert (shown["old"], shown["new"]) == (NUMBERS.decode(), NUMBERS.decode().replace("9", "z"))


def test_an_uncertain_file_still_needs_its_confirmation(talker, scratch):
    assert talker.doubts(INTERRUPTED) == {
        "late.txt": "it changed after the turn's last tool event",
        "sure.txt": None,
    }
    talker.undo(INTERRUPTED["id"])
    assert {"late.txt", "sure.txt"} & tree(scratch.workspace).keys() == {"late.txt"}


def test_the_model_is_still_told_what_it_had_yet_to_hear(talker):
    told = talker.prompt()
    assert "The user commented on hunks.txt:5:\n> y\nwhy y?" in told
    assert "-y\n+5" in told
    assert "- gone.txt is back\nTheir reason: still needed" in told


def test_a_turn_and_its_undos_can_be_undone(talker, scratch):
    talker.undo(SECOND_HUNK)
    talker.undo(DELETION)
    assert talker.call("show", turn=FIRST["id"], name="hunks.txt")["new"].split() == [*"1234y678z"]
    assert "review" not in talker.files(FIRST)["gone.txt"]
    expected = tree(scratch.workspace)
    assert "gone.txt" not in expected

    talker.undo(FIRST["id"])
    for name in ("image.bin", "link", "new.txt"):
        del expected[name]
    assert tree(scratch.workspace) == expected | {
        "gone.txt": (0o664, b"gone\n"),
        "hunks.txt": (0o664, NUMBERS),
        "old.txt": (0o664, b"a file that moves\n"),
        "page.txt": (0o664, NUMBERS),
        "tool.sh": (0o664, b"true\n"),
    }


def test_a_turn_that_was_open_ends_with_all_that_was_known_of_it(world, talker, scratch):
    Talker(world, "three").stop()

    # A rival named theirs.txt, and ignored.log only stopped being ignored.
    files = talker.files(OPEN)
    assert {name: ("uncertain" in file, file.get("review")) for name, file in files.items()} == {
        ".gitignore": (False, None),
        "gap.txt": (True, None),
        "gate.txt": (False, "gate"),
        "neither.txt": (True, None),
        "private.txt": (False, None),
        "saved.txt": (False, None),
    }
    assert [file["remarks"] for file in files.values()] == [[]] * 6
    talker.undo(OPEN["id"])
    now = tree(scratch.workspace)
    assert now["saved.txt"] == (0o664, NUMBERS.replace(b"9", b"mine"))
    assert (now["private.txt"], now["ignored.log"]) == ((0o600, NUMBERS), (0o664, b"ignored\n"))
