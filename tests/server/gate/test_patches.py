"""Proposals of several files, with Codex's and Copilot CLI's payloads."""

import pytest

from tests.support.claude_hooks import denial, edit, said


def update(name, move=None):
    return f"*** Update File: {name}\n" + f"*** Move to: {move}\n" * bool(move) + "@@\n-two\n+2\n"


@pytest.fixture
def codex(world, review):
    for name in ("a.txt", "b.txt", "src/build/c.txt"):
        review.scratch.file(name, "one\ntwo\n")

    def run(*sections, event="PreToolUse", **fields):
        command = f"*** Begin Patch\n{''.join(sections)}*** End Patch\n"
        payload = {"cwd": str(review.scratch.workspace), "tool_name": "apply_patch"}
        return world.hook("codex", event, {**payload, "tool_input": {"command": command}, **fields})

    return run


def test_each_file_has_its_preview_and_a_rejected_one_is_left_out(review, codex):
    hook = codex(update("a.txt", "notes.txt"), "*** Delete File: b.txt\n")
    review.nvim.see(r"(?s)notes\.txt.*moved from a\.txt, and overwrites.*- my notes")
    changes = review.daemon.status()["changes"]
    assert sorted(changes.values()) == ["deleted", "deleted", "modified"]
    review.nvim.keys(":w<CR>")
    review.nvim.see(r"b\.txt \(deleted\)")
    assert hook.is_waiting()
    review.nvim.keys(":q<CR>")
    answer = said(hook)
    assert "Move to: notes.txt" in answer["updatedInput"]["command"]
    assert "b.txt" not in answer["updatedInput"]["command"]
    assert "rejected the change to b.txt" in answer["additionalContext"]
    review.assert_tidy()


def test_a_cd_moves_neither_the_project_nor_its_skip(review, codex, claude):
    scratch, project = review.scratch, str(review.scratch.workspace)
    scratch.file(scratch.config, 'skip = ["/build/"]')
    outside = scratch.file("../other/o.txt", "one\ntwo\n").parent
    codex(update("o.txt"), cwd=str(outside), workspace_cwd=project)
    codex(update("build/c.txt"), cwd=f"{project}/src", workspace_cwd=project)
    given = edit("o.txt", "two", "2")
    claude("PreToolUse", "Edit", given, cwd=str(outside), env={"CLAUDE_PROJECT_DIR": project})
    assert all("editor" in preview for preview in review.daemon.wait_for_previews(3))
    assert "cannot be shown" in denial(codex("?\n", cwd=str(outside), workspace_cwd=project))


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ([update("a.txt", "link")], "would destroy the file"),
        ([update("link", "c.txt")], "link is a symlink"),
        (["*** Delete File: link\n"], "link is a symlink"),
        ([update("a.txt"), update("link")], "touched twice"),
        ([update("~/a.txt")], "absolute path"),
    ],
)
def test_a_name_that_would_mislead_is_denied(review, codex, sections, cause):
    (review.scratch.workspace / "link").symlink_to("a.txt")
    assert cause in denial(codex(*sections))


def test_a_known_tool_in_an_unreadable_payload_is_denied(codex):
    assert "tool_use_id" in denial(codex(update("a.txt"), tool_use_id=None))


def test_a_forced_accept_is_no_allow_where_the_text_cannot_be_handed_over(review, codex):
    hook = codex(update("a.txt"), event="PermissionRequest")
    [preview] = review.daemon.wait_for_previews(1)
    review.scratch.file("a.txt", "two\none\ntwo\n")
    review.daemon.call("accept", id=preview["id"], force=True)
    assert "changed on disk" in denial(hook)


def test_a_skipped_file_gets_no_preview_by_open_diff_either(review):
    review.scratch.file(review.scratch.config, 'skip = ["*.py"]')
    assert "skip" in review.propose().error()["message"]
