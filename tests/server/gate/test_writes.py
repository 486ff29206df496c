"""What a reviewer is told of an accepted edit is what the disk shows. The test is the agent."""

import json
import os

import pytest

from tests.support.claude_hooks import denial, edit, said
from tests.support.endings import Endings
from tests.support.review import NEW, OLD
from tests.support.turns import Talker
from tests.support.waiting import until

AS_CLAUDE = {"CLAUDE_PID": os.getpid()}


@pytest.fixture
def endings(review):
    return Endings(review.nvim)


@pytest.fixture
def accept(review):
    def accept(shown, keys=""):
        review.nvim.wait_for_preview(shown)
        review.nvim.keys(f"{keys}:w<CR>")

    return accept


@pytest.fixture
def write(review, claude, accept):
    """Has a Write accepted. The tool then leaves `result`, and ends unless told not to."""

    def write(name, text, result, *, ends=True):
        given = {"file_path": name, "content": text}
        hook = claude("PreToolUse", "Write", given, tool_use_id=name)
        accept(text.strip())
        assert said(hook)["updatedInput"] == given
        if result is not None:
            review.scratch.file(name, result)
        if ends:
            claude("PostToolUse", "Write", given, tool_use_id=name).answer()

    return write


@pytest.fixture
def codex(world, review):
    def run(*sections, event="PreToolUse"):
        command = f"*** Begin Patch\n{''.join(sections)}*** End Patch\n"
        call = {"tool_name": "apply_patch", "tool_input": {"command": command}, "tool_use_id": "p"}
        return world.hook("codex", event, {"cwd": str(review.scratch.workspace), **call})

    return run


def update(name):
    return f"*** Update File: {name}\n@@\n-two\n+TWO\n"


def test_each_way_in_which_a_tool_can_end(world, claude, endings, write, scratch):
    claude("UserPromptSubmit").answer()
    write("same", "first\n", "first\n")
    write("quirk", "second\n", "second\r\n")
    write("formatted", "third\n", "third\n")
    endings.wait_for("formatted", "written")
    scratch.file("formatted", "THIRD\n")
    write("failed", "fourth\n", None)
    write("silent", "fifth\n", None, ends=False)
    claude("Stop").answer()

    endings.wait_for("silent", "unconfirmed")
    assert [endings.kinds(name)[1:] for name in ("same", "quirk", "formatted", "failed")] == [
        ["written"],
        ["written_otherwise"],
        ["written", "written_otherwise"],
        ["unconfirmed"],
    ]
    reviews = {name: file.get("review") for name, file in Talker(world).files().items()}
    assert reviews == {"same": "gate", "quirk": None, "formatted": None}
    scratch.file("silent", "fifth\n")
    claude("UserPromptSubmit").answer()
    endings.wait_for("silent", "written")
    write("again", "sixth\n", "other\n")
    endings.wait_for("again", "written_otherwise")
    assert [n.split()[0] for n in endings.notices() if "differs" in n] == ["quirk", "again"]


def test_a_later_edit_or_save_is_not_taken_for_the_tools_work(review, claude, endings, write):
    claude("UserPromptSubmit").answer()
    write("a", "denied by another hook\n", None, ends=False)
    given = {"file_path": "a", "content": "retried\n"}
    hook = claude("PreToolUse", "Write", given, tool_use_id="retry")
    review.nvim.wait_for_preview("retried")
    review.nvim.keys(":w<CR>")
    hook.answer()
    review.scratch.file("a", "retried\n")
    claude("PostToolUse", "Write", given, tool_use_id="retry").answer()
    endings.wait_for("a", "written")
    review.nvim.keys(":e a<CR>A by me<Esc>:w<CR>:CodePreview gate always<CR>")
    # Reports arrive in order, so the daemon has heard of the save by then.
    until(lambda: review.daemon.status().get("gate") == "always")
    claude("Stop").answer()

    endings.wait_for("a", "unconfirmed")
    assert endings.kinds("a") == ["accepted", "accepted", "written", "unconfirmed"]


def test_an_open_diff_with_no_hooks_is_followed_too(review, endings, accept):
    review.scratch.file("app.py", OLD.replace("\n", "\r\n"))
    call = review.propose()
    accept("welcome")
    review.scratch.file("app.py", call.accepted().replace("\n", "\r\n"))
    endings.wait_for("app.py", "written")

    call = review.propose("never written\n")
    accept("never written")
    call.accepted()
    review.agent.close()
    endings.wait_for("app.py", "unconfirmed")


def test_a_cell_and_a_move_are_found_on_disk(review, claude, codex, endings, accept):
    def notebook(source):
        return review.scratch.file(
            "n.ipynb", json.dumps({"cells": [{"id": "a", "source": source}]})
        )

    given = {"notebook_path": str(notebook("x = 1")), "cell_id": "a", "new_source": "x = 2"}
    for result, kind in ((["x = 2"], "written"), (["x = 3"], "written_otherwise")):
        notebook("x = 1")
        hook = claude("PreToolUse", "NotebookEdit", given, tool_use_id="n")
        accept("x = 2")
        hook.answer()
        notebook(result)
        claude("PostToolUse", "NotebookEdit", given, tool_use_id="n").answer()
        endings.wait_for("n.ipynb", kind)

    source = review.scratch.file("a", "two\n")
    hook = codex("*** Update File: a\n*** Move to: b\n@@\n-two\n+TWO\n")
    accept("TWO")
    hook.answer()
    source.rename(source.with_name("b")).write_text("TWO\n")
    codex(event="PostToolUse").answer()
    endings.wait_for("b", "written")


@pytest.mark.parametrize(
    ("event", "kind", "words"),
    [
        ("change", "denied", "changed on disk after it was accepted"),
        ("interrupt", "denied", "withdrew"),
        ("stop", "lost", "lost with the daemon"),
    ],
)
def test_an_accepted_file_of_a_patch_waits_for_the_others(
    review, codex, endings, accept, event, kind, words
):
    review.scratch.file("a", "a\ntwo\n")
    review.scratch.file("b", "b\ntwo\n")
    hook = codex(update("a"), update("b"))
    accept("a\nTWO", "GA!<Esc>")
    endings.wait_for("a", "waiting")

    if event == "change":
        review.scratch.file("a", "newer\n")
        accept("b\nTWO")
        assert "File: a" not in said(hook)["updatedInput"]["command"]
    elif event == "interrupt":
        hook.close()
    else:
        review.daemon.stop()

    ending = endings.wait_for("a", kind)
    assert words in ending
    until(lambda: ending in review.nvim.messages(), review.nvim.messages)
    if event == "change":
        assert review.nvim.messages().endswith(f"{ending}; :CodePreview recover has your text")


def test_what_the_tool_cannot_write_is_refused_at_the_accept(review, codex, accept):
    review.scratch.file("a", "keep\nthis")
    hook = codex("*** Delete File: a\n")
    review.nvim.see(r"a \(deleted\)")
    review.nvim.keys("imine<Esc>:w<CR>")

    until(lambda: "Codex cannot write this" in review.nvim.messages(), review.nvim.screen)
    review.nvim.wait_for_preview("mine")
    assert len(review.daemon.previews()) == 1
    review.nvim.keys(":CodePreview reject<CR>")
    assert "rejected" in denial(hook)


def test_a_correction_that_the_model_repeats_ends_as_written(review, codex, endings, accept):
    review.scratch.file("a", "two\n")
    hook = codex(update("a"), event="PermissionRequest")
    accept("TWO", "A!<Esc>")
    assert "-TWO\n+TWO!" in denial(hook)
    assert "asked to propose your version" in endings.wait_for("a", "denied")

    repeat = update("a").replace("TWO", "TWO!")
    assert "TWO!" in said(codex(repeat))["updatedInput"]["command"]
    review.scratch.file("a", "TWO!\n")
    codex(repeat, event="PostToolUse").answer()

    endings.wait_for("a", "written")
    assert len(review.nvim.events("Opened")) == 1


@pytest.mark.parametrize("end", ["Stop", "PostToolUseFailure"])
def test_an_accept_over_a_newer_file_that_the_agent_refuses_is_asked_for_again(
    world, review, claude, endings, end
):
    agent = world.agent(review.daemon, pid=os.getpid())
    claude("UserPromptSubmit", env=AS_CLAUDE).answer()
    tool = {"tool": "Edit", "given": edit(review.path), "tool_use_id": "first", "env": AS_CLAUDE}
    assert said(claude("PreToolUse", **tool))["permissionDecision"] == "ask"
    call = agent.open_diff(review.path, NEW)
    [preview] = review.daemon.wait_for_previews(1)
    review.path.write_text(OLD + "# newer\n")
    review.daemon.call("accept", id=preview["id"], force=True)
    merged = NEW + "# newer\n"
    assert call.accepted() == merged
    first = said(claude(end, env=AS_CLAUDE) if end == "Stop" else claude(end, **tool))
    assert "try again" in endings.wait_for("app.py", "unconfirmed")

    second = said(claude("PostToolUse", "Bash", {"command": "cat app.py"}, env=AS_CLAUDE))
    assert "propose the version that the user accepted" in (first or second)["additionalContext"]
    assert agent.open_diff(review.path, merged).accepted() == merged
    review.path.write_text(merged)
    claude("PostToolUse", "Edit", edit(review.path), env=AS_CLAUDE).answer()
    endings.wait_for("app.py", "written")


def test_a_rejected_edit_that_is_written_all_the_same_is_noticed(world, review, claude, endings):
    claude("UserPromptSubmit").answer()
    hook = claude("PreToolUse", "Edit", edit(review.path))
    review.nvim.wait_for_preview("welcome")
    review.nvim.keys(":q<CR>")
    assert "rejected" in denial(hook)

    review.path.write_text(NEW)
    claude("Stop").answer()

    until(lambda: "app.py without your decision" in str(endings.notices()), endings.notices)
    assert Talker(world).doubts() == {"app.py": "it was written without your decision"}


def test_an_edit_that_was_made_otherwise_while_it_waited_is_no_fault(world, review, endings):
    first, second = Talker(world), Talker(world, session="two")
    call = {"tool_name": "Edit", "tool_input": edit(review.path), "tool_use_id": "same"}
    first.prompt()
    second.prompt()
    accepted = first.start("PreToolUse", **call)
    review.daemon.wait_for_previews(1)
    rejected = second.start("PreToolUse", **call)
    one, other = review.daemon.wait_for_previews(2)
    review.daemon.call("accept", id=one["id"])
    accepted.answer()
    review.path.write_text(NEW)
    review.daemon.call("reject", id=other["id"])
    assert "rejected" in denial(rejected)
    second.stop()
    first.stop()

    # Messages arrive in order, and this ending comes of the last stop.
    until(lambda: "written" in endings.kinds("app.py"), endings.all)
    assert "without your decision" not in str(endings.notices())


def test_a_tool_that_ends_after_we_gave_up_may_have_written_otherwise(
    claude, endings, write, scratch
):
    claude("UserPromptSubmit").answer()
    write("late", "text\n", None, ends=False)
    claude("Stop").answer()
    endings.wait_for("late", "unconfirmed")

    scratch.file("late", "TEXT\n")
    given = {"file_path": "late", "content": "text\n"}
    claude("PostToolUse", "Write", given, tool_use_id="late").answer()

    endings.wait_for("late", "written_otherwise")


def test_an_undo_is_not_taken_for_the_tools_work(world, claude, endings, write, scratch):
    other = Talker(world, session="two")
    with other.turn():
        other.shell("echo first > a")
    earlier = other.latest()["id"]
    claude("UserPromptSubmit").answer()
    write("a", "second\n", "second\n")
    endings.wait_for("a", "written")
    scratch.file("a", "first\n")
    other.undo(earlier)
    assert not (scratch.workspace / "a").exists()

    write("b", "third\n", "third\n")

    endings.wait_for("b", "written")
    assert endings.kinds("a") == ["accepted", "written"]


def test_a_patch_gives_no_message_for_each_of_its_files(review, codex, endings, accept):
    names = "abcd"
    for name in names:
        review.scratch.file(name, f"{name}\ntwo\n")
    hook = codex(*map(update, names))
    review.wait_until_known(4)
    accept("a\nTWO")
    review.nvim.wait_for_preview("b\nTWO")
    review.nvim.keys(":CodePreview accept-all<CR>y")
    hook.answer()
    endings.wait_for("a", "accepted")

    until(lambda: "a was accepted" in review.nvim.messages(), review.nvim.messages)
    assert [line for line in review.nvim.messages().splitlines() if "code-preview:" in line] == [
        "code-preview: a is accepted, and waits for the other files of its edit",
        "code-preview: a was accepted from Neovim",
    ]
