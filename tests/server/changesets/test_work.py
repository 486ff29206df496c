"""Comments and corrections are stored, follow their lines, and reach the right conversation."""

import json
import re
import shlex
from pathlib import Path

from tests.support.scopes import Reader, commit
from tests.support.scratch import COMMAND
from tests.support.turns import LINES, Talker, with_lines
from tests.support.waiting import until


def comment(line, quote, text):
    return {"id": text, "line": line, "end_line": line, "quote": quote, "text": text}


def test_work_outlasts_a_restart_a_revision_and_a_rename(world, daemon, talker, scratch):
    commit(scratch, a=LINES)
    other = Talker(world, "other")
    with talker.turn():
        talker.shell("sed -i -e 's/^line 5$/first/' -e 's/^line 15$/dropped/' a")
    with other.turn():
        other.shell("sed -i 's/^line 25$/second/' a")
    review = Reader(scratch, "unreviewed")
    said = [comment(5, "first", "why?"), comment(25, "second", "how?"), comment(1, "line 1", "no")]
    review.decide("a", "leave", text=with_lines(_5="first", _25="second"), comments=said)
    review.decide("a", "read", removed=["no"])
    assert review.rows()["a"]["labels"] == ["2 comments", "corrected, not yet kept"]

    daemon.stop()
    world.daemon(forked=True)
    third = Talker(world, "third")
    assert third.prompt() == ""
    third.shell("sed -i '1i top' a; mv a b")
    third.stop()
    review = Reader(scratch, "uncommitted")
    shown = review.show("b")
    assert shown["text"] == "top\n" + with_lines(_5="first", _25="second")
    assert [(each["line"], each["text"]) for each in shown["comments"]] == [
        (6, "why?"),
        (26, "how?"),
    ]
    assert review.call("send")["summary"] == "Nothing was sent now"

    assert talker.prompt() == "The user commented on b:6:\n> first\nwhy?"
    assert other.prompt() == "The user commented on b:26:\n> second\nhow?"
    until(lambda: review.list()["comments"] == 0)
    review.decide("b", "leave", text=shown["text"], comments=shown["comments"])
    assert talker.prompt() == ""
    assert "with your version of 1 file" in scratch.cli("review", "keep", "--uncommitted").stdout
    assert (scratch.workspace / "b").read_text() == shown["text"]


def test_a_correction_that_no_longer_fits_is_set_aside_and_named(daemon, scratch):
    commit(scratch, a=LINES)
    scratch.file("a", with_lines(_5="first"))
    review = Reader(scratch, "uncommitted")
    version = review.show("a")["version"]
    scratch.file("a", with_lines(_5="second"))
    review.decide("a", "leave", version=version, text=with_lines(_5="mine"))
    (warning,) = review.call("show", name="a")["warnings"]
    assert Path(re.search("is in (.*)", warning)[1]).read_text() == with_lines(_5="mine")
    assert warning in review.refusal("keep")
    assert review.call("keep")["summary"] == "Kept 1 file"


def test_comments_go_at_once_only_to_a_session_whose_turn_has_ended(hold, scratch):
    def hook(event):
        payload = json.dumps({"session_id": "one", "cwd": str(scratch.workspace), "prompt": "go"})
        return f"printf %s {shlex.quote(payload)} | {shlex.join(COMMAND)} hook claude {event}"

    prompt = hook("UserPromptSubmit")
    script = f"{prompt}; echo new > a; echo working; read _; {hook('Stop')}; echo stopped; "
    session = hold(
        "sh", "-c", script + f'read said; echo "got $said"; {prompt}; cat', size=(200, 24)
    )
    session.see("working")
    review = Reader(scratch, "unreviewed")
    review.decide("a", "leave", comments=[comment(1, "new", "why?")])
    assert review.call("send")["left_out"] == [
        "1 comment will go with the next prompt, as sh has not reported the end of its turn"
    ]

    session.call("send", text="")
    session.see("stopped")
    assert review.call("send")["summary"] == "Sending 1 comment to sh"
    session.see("got Please address my review comments")
    session.see("The user commented on a:1")
    until(lambda: review.call("send")["summary"] == "No comment waits to be sent")


def test_a_correction_outlasts_another_reviewers_and_a_rewind(talker, scratch):
    file = scratch.file("a", LINES)
    scratch.file("b", LINES)
    with talker.turn():
        talker.shell("sed -i 's/^line 5$/x/; s/^line 15$/y/' a")
    review = Reader(scratch, "unreviewed")
    first, second = (review.call("show", name="a")["id"] for _ in range(2))
    review.decide("a", "leave", shown_id=first, text=with_lines(_5="mine", _15="y"))
    review.decide("a", "leave", shown_id=second)
    review.decide("a", "leave", shown_id=second, text=with_lines(_5="x"))
    assert "corrected elsewhere" in review.refusal(
        "decide", name="a", action="leave", shown_id=second, text=with_lines(_5="other")
    )
    assert review.show("a")["text"] == with_lines(_5="mine")

    with talker.turn():
        talker.shell("sed -i 's/^line 25$/z/' a b")
    review.decide("b", "leave", text=with_lines(_25="typed"))
    said = scratch.cli("turn", "undo", "--yes", "--from", talker.latest()["id"]).stdout
    (copy,) = (scratch.state / "reviews/set-aside").iterdir()
    assert str(copy) in said
    assert copy.read_text() == with_lines(_25="typed")
    review.decide("a", "keep")
    assert file.read_text() == with_lines(_5="mine")


def test_two_reviewers_corrections_are_merged_across_a_restart(world, daemon, talker, scratch):
    scratch.file("a", LINES)
    with talker.turn():
        talker.shell("sed -i 's/^line 5$/x/; s/^line 15$/y/; s/^line 25$/z/' a")
    review = Reader(scratch, "unreviewed")
    first, second = (review.call("show", name="a")["id"] for _ in range(2))
    review.decide("a", "leave", shown_id=first, text=with_lines(_5="mine", _15="y", _25="z"))
    third = review.call("show", name="a")["id"]

    daemon.stop()
    world.daemon(forked=True)

    review.decide("a", "leave", shown_id=second, text=with_lines(_5="x", _15="other", _25="z"))
    assert review.show("a")["text"] == with_lines(_5="mine", _15="other", _25="z")
    review.decide("a", "leave", shown_id=third, text=with_lines(_5="x", _15="y", _25="last"))
    assert review.show("a")["text"] == with_lines(_5="x", _15="other", _25="last")
