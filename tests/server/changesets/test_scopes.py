"""The five scopes, and what counts as read in them."""

import json
import socket

from tests.support.claude_hooks import edit, said
from tests.support.daemon import control
from tests.support.scopes import Reader, commit
from tests.support.turns import LINES, git, with_lines
from tests.support.waiting import until


def test_a_hunk_is_read_once_across_the_gate_turns_scopes_and_a_restart(
    world, daemon, talker, scratch, nvim
):
    commit(scratch, a=LINES, b=LINES)
    git(scratch, "switch", "-qc", "topic")
    with talker.turn():
        call = {
            "tool_name": "Edit",
            "tool_input": edit(scratch.workspace / "a", "line 5\n", "gate\n"),
        }
        hook = talker.start("PermissionRequest", **call)
        assert scratch.cli("accept", daemon.wait_for_previews(1)[0]["id"]).returncode == 0
        assert said(hook)["decision"]["behavior"] == "allow"
        scratch.file("a", with_lines(_5="gate"))
        talker.start("PostToolUse", **call).answer()
        talker.shell("sed -i 's/^line 15$/one/' a; seq 9 > new; echo x > uv.lock")
    first = talker.latest()["id"]
    scratch.file("a", with_lines(_1="mine", _5="gate", _15="one"))
    with talker.turn():
        talker.shell("sed -i 's/^line 25$/two/' a; mv b moved")

    review = Reader(scratch, "unreviewed")
    listing = review.list()
    assert [(row["name"], row.get("added"), row["labels"]) for row in listing["files"]] == [
        ("a", 3, []),
        ("moved", 0, ["renamed from b"]),
        ("new", 9, []),
        ("uv.lock", 1, ["lock file"]),
    ]
    assert review.unread("a") == [15, 25]
    done = review.decide("a", "read", hunks=[1], known=listing["revision"], shows_next=True)
    assert (done["next"], done["listing"]["files"]) == ("a", [])
    assert review.unread("a") == [25]
    done = review.decide("a", "read", hunks=[2], known=listing["revision"], shows_next=True)
    assert done["shown"]["display_path"] == "moved"
    assert [(row["name"], row["review"]) for row in done["listing"]["files"]] == [("a", "kept")]
    assert review.decide("moved", "read")["next"] == "new"
    assert "next" not in review.decide("new", "keep")
    assert review.list()["progress"] == "3 of 4 files read, 1 folded away"
    assert list(Reader(scratch, "unreviewed").rows()) == ["uv.lock"]

    git(scratch, "commit", "-qm", "part", "a")
    with talker.turn():
        talker.shell("sed -i 's/^4$/four/' new")
    daemon.stop()
    world.daemon(forked=True)
    branch = Reader(scratch, "branch")
    assert branch.list()["title"] == "Branch since main"
    assert branch.reviews() == {"a": None, "moved": "kept", "new": None, "uv.lock": None}
    assert (branch.unread("a"), branch.unread("new")) == ([1], [4])
    branch.decide("new", "read")
    assert talker.files()["new"]["review"] == "kept"
    assert list(Reader(scratch, "uncommitted").rows()) == ["moved", "new", "uv.lock"]
    assert list(Reader(scratch, "from", turn=first).rows()) == ["a", "moved", "new", "uv.lock"]

    # An agent's edit is news each time, even if the same one was read before.
    scratch.file("new", (scratch.workspace / "new").read_text().replace("four", "4"))
    with talker.turn():
        talker.shell("sed -i 's/^4$/four/' new")
    assert Reader(scratch, "unreviewed").reviews() == {"new": None, "uv.lock": None}


def test_the_scopes_of_git_need_no_turn_and_follow_the_disk(daemon, scratch):
    assert "is not in a git repository" in scratch.cli("review", "list", "--uncommitted").stderr
    assert "no files" in scratch.cli("review", "list").stdout
    attributes = {".gitattributes": "made linguist-generated\n", ".gitignore": "*.log\n"}
    commit(scratch, a=LINES, gone="1\n", same="1\n", run="1\n", **attributes)
    odd = "*[é] :x"
    for name in (odd, "made", "x.log", "same"):
        scratch.file(name, "1\n" if name == "same" else f"{name}\n")
    (scratch.workspace / "gone").unlink()
    (scratch.workspace / "run").chmod(0o755)
    file = scratch.file("a", with_lines(_2="x", _20="y"))
    index = (scratch.workspace / ".git/index").read_bytes()
    review = Reader(scratch, "uncommitted")
    assert {name: (row["status"], row["labels"]) for name, row in review.rows().items()} == {
        odd: ("created", []),
        "a": ("modified", []),
        "gone": ("deleted", []),
        "made": ("created", ["generated"]),
        "run": ("modified", ["mode 644 to 755"]),
    }

    old = review.show("a")["version"]
    file.write_text(with_lines(_2="x", _20="z"))
    assert "changed since it was shown" in review.refusal(
        "decide", name="a", action="read", version=old
    )
    assert "has only the hunks 0 to 1" in review.refusal(
        "decide", name="a", action="read", hunks=[2]
    )
    undo = review.decide("a", "keep", text=with_lines(_20="z"))["turn"]
    assert file.read_text() == with_lines(_20="z")
    assert review.reviews()["a"] == "kept"
    assert scratch.cli("turn", "undo", "--yes", "--turn", undo).returncode == 0
    assert review.unread("a") == [2]

    patch = scratch.cli("review", "diff", "--base", "main", text=False).stdout
    git(scratch, "apply", "--reverse", "--check", given=patch)
    scratch.file("made", "more\n")
    assert "changed since it was shown" in scratch.cli("review", "keep", "--base", "main").stderr
    assert (
        json.loads(scratch.cli("review", "list", "--uncommitted", "--json").stdout)["unread"] == 5
    )
    assert "Kept 5 files" in scratch.cli("review", "keep", "--uncommitted").stdout
    assert Reader(scratch, "branch", base="HEAD").list()["unread"] == 0
    assert (scratch.workspace / ".git/index").read_bytes() == index
    assert "is called --all" in scratch.cli("review", "list", "--base=--all").stderr
    assert (
        "Call review/files"
        in control(scratch, "turn/files", scope=review.scope)["error"]["message"]
    )


def test_a_created_file_is_unread_again_when_its_form_or_mode_changes(daemon, scratch):
    commit(scratch, a=LINES)
    for name in ("crlf", "run", "same"):
        scratch.file(name, f"{name}\n")
    review = Reader(scratch, "uncommitted")
    review.call("keep")
    scratch.file("crlf", "crlf\r\n")
    (scratch.workspace / "run").chmod(0o755)

    assert review.reviews() == {"crlf": None, "run": None, "same": "kept"}
    warnings = [review.call("show", name=name)["warnings"] for name in ("crlf", "run")]
    assert warnings == [["it has CRLF line endings"], ["it is executable"]]


def test_a_file_that_goes_while_git_compares_is_left_out(daemon, scratch):
    commit(scratch, **{".gitattributes": "a filter=tidy\n"})
    git(scratch, "config", "filter.tidy.clean", "rm -f temporary; cat")
    scratch.file("a", LINES)
    scratch.file("temporary", "short-lived\n")

    assert list(Reader(scratch, "uncommitted").rows()) == ["a"]


def test_a_call_that_fails_after_its_caller_has_left_is_no_error(daemon, scratch):
    commit(scratch, **{".gitattributes": "a filter=slow\n"})
    wait = "touch ../began; until test -e ../left; do sleep 0.01; done; cat"
    git(scratch, "config", "filter.slow.clean", wait)
    scratch.file("a", LINES)
    record = json.loads((scratch.state / "daemon.json").read_text())
    scope = {"kind": "uncommitted", "folder": str(scratch.workspace)}
    calls = {"hello": {"token": record["token"]}, "review/show": {"scope": scope, "name": "b"}}
    with socket.socket(socket.AF_UNIX) as link:
        link.connect(record["address"])
        for method, params in calls.items():
            call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            link.sendall(json.dumps(call).encode() + b"\n")
        until((scratch.root / "began").exists)
        link.shutdown(socket.SHUT_WR)
        link.makefile("rb").read()
    (scratch.root / "left").touch()

    failure = until(lambda: [each for each in scratch.log() if "not change b" in str(each)])
    assert [each["level"] for each in failure] == ["warning"]
