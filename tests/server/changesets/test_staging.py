"""Staging puts into the index what was read, through git, and nothing else."""

from tests.support.scopes import Reader, commit, indexed
from tests.support.turns import LINES, git, tree, with_lines


def test_only_lines_that_were_read_and_still_stand_are_staged(talker, scratch):
    commit(scratch, a=LINES, b=LINES, c=LINES, old=LINES + "old\n", gone="gone\n", run="run\n")
    scratch.file("a", with_lines(_1="staged"))
    git(scratch, "add", "a")
    scratch.file("a", with_lines(_1="staged", _30="mine"))
    with talker.turn():
        talker.shell("sed -i -e 's/^line 10$/x/' -e 's/^line 20$/y/' a b c; mv old new; rm gone")
        talker.shell("chmod +x run; printf '\\0' > blob; ln -s a link; : > empty")
    review = Reader(scratch, "unreviewed")
    assert review.decide("a", "stage", hunks=[1])["summary"] == "Staged 1 hunk in 1 file"
    assert indexed(scratch, "a") == with_lines(_1="staged", _20="y")
    assert review.unread("a") == [10]

    for name in review.rows().keys() - {"c"}:
        review.decide(name, "read")
    scratch.file("b", with_lines(_10="x", _20="changed since"))
    lock = scratch.file(".git/index.lock", "")
    assert f"locked, so nothing was staged. If no git is running, remove {lock}" in review.refusal(
        "stage"
    )
    lock.unlink()
    files = {name: file for name, file in tree(scratch.workspace).items() if ".git/" not in name}
    assert "what is unread in a, b, c is left out" in scratch.cli("review", "stage").stdout
    assert indexed(scratch, "a") == with_lines(_1="staged", _10="x", _20="y")
    assert indexed(scratch, "b") == with_lines(_10="x")
    assert git(scratch, "status", "--short").decode().splitlines() == [
        *("MM a", "MM b", "A  blob", " M c", "A  empty"),
        *("D  gone", "A  link", "R  old -> new", "M  run"),
    ]
    assert files.items() <= tree(scratch.workspace).items()

    turn = Reader(scratch, "turn", turn=talker.latest()["id"])
    assert "line 20 of b is not staged: it has changed" in turn.decide("b", "stage")["summary"]
    assert indexed(scratch, "b") == with_lines(_10="x")
    assert scratch.cli("review", "stage", "c").stdout == "Staged 2 hunks in 1 file.\n"
    assert scratch.cli("review", "stage", "c").stdout == "Nothing is left to stage.\n"


def test_filters_and_line_endings_apply_as_in_git_add(daemon, scratch):
    def crlf(text):
        return text.replace("\n", "\r\n").encode()

    commit(scratch, kept_crlf=crlf(LINES))
    git(scratch, "config", "core.autocrlf", "true")
    git(scratch, "config", "filter.caps.clean", "tr a-z A-Z")
    git(scratch, "config", "filter.caps.smudge", "tr A-Z a-z")
    scratch.file(".gitattributes", "caps filter=caps -text\n")
    commit(scratch, caps=LINES, converted=crlf(LINES))
    both = with_lines(_2="x", _20="y")
    scratch.file("caps", both)
    for name in ("kept_crlf", "converted"):
        scratch.file(name, crlf(both))
    review = Reader(scratch, "uncommitted")
    for name in ("caps", "converted", "kept_crlf"):
        assert review.unread(name) == [2, 20]
        review.decide(name, "stage", hunks=[0])
    assert indexed(scratch, "caps") == with_lines(_2="x").upper()
    assert indexed(scratch, "converted") == with_lines(_2="x")
    assert indexed(scratch, "kept_crlf") == crlf(with_lines(_2="x")).decode()

    # A later version of staged lines replaces them, once it has been read.
    scratch.file("caps", with_lines(_2="z", _20="y"))
    assert scratch.cli("review", "stage", "--uncommitted", ".").returncode == 0
    assert git(scratch, "diff") == b""
    assert (scratch.workspace / ".git/index").stat().st_mode == (
        scratch.workspace / "caps"
    ).stat().st_mode


def test_what_only_the_index_has_stays_unless_its_hunk_was_dropped(daemon, scratch):
    commit(scratch, a=LINES)
    scratch.file("a", with_lines(_1="only staged"))
    git(scratch, "add", "a")
    scratch.file("a", with_lines(_10="x", _20="y"))
    review = Reader(scratch, "uncommitted")
    assert "line 1 of a is not staged" in review.decide("a", "stage")["summary"]
    assert indexed(scratch, "a") == with_lines(_1="only staged", _10="x", _20="y")
    review.decide("a", "stage", text=with_lines(_10="x"))
    assert indexed(scratch, "a") == with_lines(_1="only staged", _10="x")


def test_what_was_read_and_taken_back_is_not_staged_when_an_agent_does_it_again(talker, scratch):
    commit(scratch, dropped=LINES, rewound=LINES, run="run\n", joined=LINES)
    again = "sed -i 's/^line 5$/bad/' dropped rewound; chmod +x run"
    with talker.turn():
        talker.shell("sed -i 's/^line 25$/good/' dropped joined; sed -i 's/^line 5$/bad/' dropped")
    review = Reader(scratch, "unreviewed")
    review.decide("dropped", "read", hunks=[0])
    review.decide("dropped", "keep", text=with_lines(_25="good"))
    with talker.turn():
        talker.shell(again.replace("dropped", ""))
    review.call("keep")
    talker.undo()
    scratch.file("joined", with_lines(_25="good", _26="mine"))
    # This turn is still open.
    talker.prompt()
    talker.shell(again)

    uncommitted = Reader(scratch, "uncommitted")
    assert set(uncommitted.reviews().values()) == {None}
    assert uncommitted.unread("dropped") == [5]
    done = scratch.cli("review", "stage")
    assert done.returncode == 1
    assert "line 25 of joined is not staged" in done.stdout + done.stderr
    assert git(scratch, "diff", "--cached", "--name-only") == b"dropped\n"
    assert indexed(scratch, "dropped") == with_lines(_25="good")

    uncommitted.decide("dropped", "read")
    assert uncommitted.rows()["dropped"]["labels"] == ["kept"]
    done = uncommitted.decide("dropped", "stage", known=uncommitted.list()["revision"])
    assert [row["labels"] for row in done["listing"]["files"]] == [["staged"]]
    git(scratch, "reset", "-q")
    assert uncommitted.rows()["dropped"]["labels"] == ["kept"]


def test_staging_takes_out_what_was_rewound_since_it_was_staged(talker, scratch):
    commit(scratch, a=LINES, b=LINES, mine=LINES, old="old\n")
    with talker.turn():
        talker.shell("sed -i 's/^line 5$/stays/' a")
    with talker.turn():
        talker.shell("sed -i 's/^line 20$/goes/' a b mine; mv old moved; echo new > new")
    review = Reader(scratch, "unreviewed")
    review.call("keep")
    review.call("stage")
    scratch.file("mine", with_lines(_1="only in the index", _20="goes"))
    git(scratch, "add", "mine")
    scratch.file("mine", with_lines(_20="goes"))
    talker.undo()

    (left_out,) = review.call("stage")["left_out"]
    assert left_out.startswith("line 1 of mine is not staged")
    assert git(scratch, "status", "--short").decode().splitlines() == ["M  a", "MM mine"]
    assert indexed(scratch, "a") == with_lines(_5="stays")
    assert indexed(scratch, "mine") == with_lines(_1="only in the index")
