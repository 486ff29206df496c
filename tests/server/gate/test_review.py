"""From a hook's proposal to its answer, with a real Neovim."""

import json

import pytest

from tests.support.claude_hooks import denial, edit, said
from tests.support.review import NEW, OLD
from tests.support.waiting import until

CORRECTED = NEW.replace("welcome", "hi")
CORRECT = "/welcome<CR>cwhi<Esc>"


def decide(review, keys, text="welcome"):
    review.nvim.wait_for_preview(text)
    review.nvim.keys(keys)


def test_an_accept_allows_the_input_as_it_is(review, claude):
    hook = claude("PreToolUse", "Edit", edit(review.path))
    review.nvim.see(r"app\.py +Claude Code in project +\+1 -1")
    assert hook.is_waiting()
    decide(review, ":w<CR>")
    assert said(hook) == {"hookEventName": "PreToolUse", "updatedInput": edit(review.path)}
    review.assert_tidy()
    assert review.path.read_text() == OLD


def test_a_correction_is_handed_over_and_the_model_is_told(review, claude):
    hook = claude("PreToolUse", "Edit", edit(review.path))
    decide(review, CORRECT + "gCshorter<CR>:w<CR>")
    answer = said(hook)
    assert answer["updatedInput"] == edit(review.path, OLD, CORRECTED)
    assert "-    return 'welcome ' + name\n+    return 'hi ' + name" in answer["additionalContext"]
    assert (
        "app.py:2 of the proposal:\n>     return 'hi ' + name\nshorter"
        in answer["additionalContext"]
    )


def test_a_rejection_carries_its_reason_and_comments(review, claude):
    hook = claude("PreToolUse", "Write", {"file_path": "new/a.py", "content": NEW})
    decide(review, "2GgCtoo formal<CR>:CodePreview reject keep it short<CR>")
    reason = denial(hook)
    assert "rejected the change to new/a.py: keep it short" in reason
    assert "new/a.py:2" in reason
    assert "too formal" in reason


def test_a_loose_match_is_handed_over_as_it_was_shown(review, claude):
    review.path.write_text("say(“hello”)\n")
    hook = claude("PreToolUse", "Edit", edit(review.path, '"hello"', '"welcome"'))
    decide(review, ":w<CR>", "“welcome”")
    assert said(hook)["updatedInput"] == edit(review.path, "say(“hello”)\n", "say(“welcome”)\n")


def test_a_multi_edit_is_one_preview(review, claude):
    steps = [
        {"old_string": "hello", "new_string": "hi"},
        {"old_string": "'hi", "new_string": "'yo"},
    ]
    hook = claude("PreToolUse", "MultiEdit", {"file_path": str(review.path), "edits": steps})
    decide(review, "A!<Esc>:w<CR>", "'yo ")
    [step] = said(hook)["updatedInput"]["edits"]
    assert step["new_string"] == OLD.replace("hello ' + name", "yo ' + name!")


def test_a_notebook_edit_is_shown_as_its_cell(review, claude):
    cells = [{"id": "a", "source": ["x = 1\n", "y = 2"]}, {"id": "b", "source": "other"}]
    path = review.scratch.file("n.ipynb", json.dumps({"cells": cells}))
    given = {"notebook_path": str(path), "cell_id": "a", "new_source": "x = 1\ny = 3"}
    hook = claude("PreToolUse", "NotebookEdit", given)
    review.nvim.see(r"(?s)cell a.*- y = 2.*\+ y = 3")
    decide(review, "A0<Esc>:w<CR>", "y = 3")
    assert said(hook)["updatedInput"] == {**given, "new_source": "x = 1\ny = 30"}
    assert "has no cell c" in denial(
        claude("PreToolUse", "NotebookEdit", {**given, "cell_id": "c"})
    )


@pytest.mark.parametrize(
    ("content", "given", "cause"),
    [
        (OLD, {"old_string": "absent"}, "is not in"),
        (OLD, {"old_string": "return"}, "occurs 2 times"),
        (OLD, {"new_string": 7}, "new_string"),
        (OLD, {"new_string": "\ud83d"}, "lone surrogate"),
        (OLD, {"file_path": "."}, "is a folder"),
        (OLD.encode() + b"\xe9", {}, "not UTF-8"),
    ],
)
def test_an_edit_that_cannot_be_shown_is_denied(review, claude, content, given, cause):
    review.scratch.file("app.py", content)
    assert cause in denial(claude("PreToolUse", "Edit", {**edit(review.path), **given}))


def test_a_forced_accept_keeps_what_does_not_conflict_in_the_newer_file(review, claude):
    hook = claude("PreToolUse", "Edit", edit(review.path))
    review.nvim.wait_for_preview("welcome")
    review.path.write_text(OLD + "# newer\n")
    review.nvim.keys(":w!<CR>")
    assert said(hook)["updatedInput"] == edit(review.path, OLD + "# newer\n", NEW + "# newer\n")


def test_what_was_just_accepted_needs_no_second_review_until_it_is_written(review, claude):
    hook = claude("PreToolUse", "Edit", edit(review.path), tool_use_id="x")
    decide(review, CORRECT + ":w<CR>")
    given = said(hook)["updatedInput"]
    assert said(claude("PermissionRequest", "Edit", given))["decision"] == {
        "behavior": "allow",
        "updatedInput": given,
    }
    assert len(review.nvim.events("Opened")) == 1

    claude("PostToolUse", "Edit", given, tool_use_id="x").answer()
    again = claude("PreToolUse", "Edit", given)
    review.daemon.wait_for_previews(1)
    assert again.is_waiting()


def test_a_hook_that_is_wired_up_twice_gives_one_review(review, claude):
    hooks = [claude("PreToolUse", "Edit", edit(review.path), tool_use_id="x") for _ in range(2)]
    decide(review, ":w<CR>")
    assert ["updatedInput" in said(hook) for hook in hooks] == [True, True]
    review.assert_tidy()
    assert len(review.nvim.events("Opened")) == 1


def test_with_gate_agent_only_what_the_agent_asks_about_is_held(review, claude):
    review.scratch.file(review.scratch.config, 'gate = "agent"')
    assert claude("PreToolUse", "Edit", edit(review.path)).answer() == {}
    hook = claude("PermissionRequest", "Edit", edit(review.path))
    decide(review, CORRECT + ":w<CR>")
    assert said(hook)["decision"]["updatedInput"]["new_string"] == CORRECTED
    told = said(claude("PostToolUse", "Edit", edit(review.path)))["additionalContext"]
    assert "corrected the change to app.py" in told


def test_skipped_files_are_left_to_the_agent(review, claude):
    review.scratch.file(review.scratch.config, 'skip = ["*.lock", "/build/", "!keep.lock"]')
    for name in ("deep/a.lock", "build/x/y.py", "../outside.lock"):
        assert claude("PreToolUse", "Write", {"file_path": name, "content": ""}).answer() == {}
    for count, name in enumerate(("keep.lock", "src/build/y.py", "../build/y.py"), 1):
        claude("PreToolUse", "Write", {"file_path": name, "content": ""})
        review.daemon.wait_for_previews(count)


def test_in_visible_only_mode_a_hidden_file_gets_an_indicator_and_no_hold(start_review, claude):
    review = start_review(options={"visible_only": True})
    assert claude("PreToolUse", "Edit", edit(review.path), tool_use_id="x").answer() == {}
    assert review.daemon.status()["changes"] == {str(review.path): "modified"}
    claude("PostToolUse", "Edit", edit(review.path), tool_use_id="x").answer()
    assert review.daemon.status()["changes"] == {}
    claude("PreToolUse", "Edit", edit("notes.txt", "my", "our"))
    review.nvim.wait_for_preview("our notes")


def test_three_waiting_hooks_each_end_separately(review, claude):
    givens = [{"file_path": f"{n}.txt", "content": "text\n"} for n in range(3)]
    hooks = [
        claude("PreToolUse", "Write", given, tool_use_id=given["file_path"]) for given in givens
    ]
    review.daemon.wait_for_previews(3)
    claude("PostToolUse", "Bash", {"command": "ls"}).answer()
    claude("PostToolUse", "Write", givens[0], tool_use_id="0.txt", session_id="two").answer()
    claude("Stop").answer()
    assert len(review.daemon.previews()) == 3
    claude("PostToolUse", "Write", givens[1], tool_use_id="1.txt").answer()
    assert "withdrawn" in denial(hooks[1])
    hooks[0].close()
    [left] = review.daemon.wait_for_previews(1)
    assert left["path"].endswith("2.txt")
    claude("SessionEnd").answer()
    review.assert_tidy()


def test_a_shell_command_is_marked_and_followed(start_review, claude):
    review = start_review("app.py")
    commands = {"a": "sed -i s/hello/welcome/ app.py && rm notes.txt", "b": "echo > out.log"}
    for key, command in commands.items():
        assert claude("PreToolUse", "Bash", {"command": command}, tool_use_id=key).answer() == {}
    changes = "return vim.fn.sort(vim.tbl_values(require('code_preview').changes()))"
    until(lambda: review.nvim.lua(changes) == ["bash_created", "bash_modified", "deleted"])
    review.path.write_text(NEW)
    claude("PostToolUse", "Bash", {"command": commands["a"]}, tool_use_id="a").answer()
    until(lambda: review.nvim.lua(changes) == ["bash_created"])
    review.nvim.see("welcome")
    claude("UserPromptSubmit").answer()
    # What it did write waits for the turn's review.
    until(lambda: review.nvim.lua(changes) == ["modified"])


def test_a_hook_that_comes_after_its_agent_died_does_not_wait(world, review, claude):
    agent = world.terminal(["cat"]).process
    env = {"CLAUDE_PID": agent.pid}
    claude("UserPromptSubmit", env=env).answer()
    agent.kill()
    agent.wait()

    assert "withdrawn" in denial(claude("PreToolUse", "Edit", edit(review.path), env=env))
    assert review.daemon.previews() == []
