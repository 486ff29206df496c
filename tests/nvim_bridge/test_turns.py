import signal

import pytest

from server.turns.store.objects import blob_name
from tests.support.claude_hooks import edit
from tests.support.detached import stop_daemon
from tests.support.panel import Panel
from tests.support.review import NEW, NOTES, both_renderers
from tests.support.turns import LINES, tree, with_lines
from tests.support.waiting import until

EDITED = with_lines(_2="first", _20="second")


@pytest.fixture
def turned(review, talker, scratch):
    scratch.file("a.txt", LINES)
    scratch.file("c.txt", "doomed\n")
    with talker.turn("tidy %{x} up"):
        scratch.file("a.txt", EDITED)
        talker.shell("echo fresh > b.txt; rm c.txt")
    review.nvim.see("Claude Code changed 3 files; :CodePreview turn")
    return review


def open_turn(nvim, name="a.txt"):
    panel = Panel(nvim)
    panel.open("turn", name)
    return panel


def indicators(nvim):
    return nvim.lua(
        "return vim.tbl_map(vim.fs.basename, vim.tbl_keys(require'code_preview'.changes()))"
    )


def save(nvim, keys):
    count = nvim.messages().count("written")
    nvim.keys(f"{keys}<Esc>:w!<CR>")
    until(lambda: nvim.messages().count("written") > count, nvim.screen)


def wait_until_recording(nvim):
    nvim.wait_for("require('code_preview.state').recording[1]")


@both_renderers
def test_a_hunk_is_undone_a_file_kept_and_another_undone(turned, talker, scratch):
    nvim = turned.nvim
    assert sorted(indicators(nvim)) == ["a.txt", "b.txt", "c.txt"]
    panel = open_turn(nvim)
    panel.see(r"● a.txt +\+2 -2\n ● b.txt +\+1\n ● c.txt +-1")
    nvim.see("a.txt.*:w keep")
    assert nvim.lua("return require('code_preview').status()") == "3 unread"
    nvim.keys("gCwhy this?<CR>]cgX:w<CR>")
    nvim.wait_for_preview("fresh")
    until(lambda: sorted(indicators(nvim)) == ["b.txt", "c.txt"])
    nvim.keys(":w<CR>")
    nvim.see(r"c.txt \(deleted\)")
    nvim.keys("gRstill needed<CR>")
    nvim.see("all is reviewed")
    panel.see("± a.txt[^↶]*✓ b.txt[^↶]*↶ c.txt")
    panel.close()

    turned.assert_tidy()
    closed = [(event["ending"], event["turn"]) for event in nvim.events("Closed")[:3]]
    assert closed == [(end, talker.latest()["id"]) for end in ("accepted", "accepted", "rejected")]
    assert indicators(nvim) == []
    files = tree(scratch.workspace)
    assert [files[f"{name}.txt"][1].decode() for name in "abc"] == [
        with_lines(_2="first"),
        "fresh\n",
        "doomed\n",
    ]
    told = talker.prompt()
    assert "-second\n+line 20" in told
    assert "commented on a.txt:2:\n> first\nwhy this?" in told
    assert "c.txt. Their reason: still needed" in told
    assert "c.txt is back" in told
    assert "b.txt" not in told


@pytest.mark.parametrize("keys", [":q<CR>", ":tabclose<CR>", ":bwipeout<CR>"])
def test_closing_the_window_writes_nothing_and_keeps_the_comments(turned, talker, scratch, keys):
    before, nvim = tree(scratch.workspace), turned.nvim
    open_turn(nvim)
    nvim.keys(f"gChmm<CR>{keys}")

    until(lambda: nvim.events("Closed"))
    turned.assert_tidy()
    assert (tree(scratch.workspace), len(indicators(nvim))) == (before, 3)
    assert "not applied" not in nvim.messages()
    until(lambda: "hmm" in talker.prompt())


def test_everything_is_undone_after_a_question_and_open_buffers_follow(turned, scratch):
    nvim = turned.nvim
    nvim.command("edit a.txt")
    buffer = nvim.api.current.buffer
    panel = open_turn(nvim)
    nvim.keys(":CodePreview reject-all<CR>")
    nvim.see(r"Undo 3 files\?")
    nvim.type("y")
    undo = nvim.see("Undid 3 files; :(CodePreview turn \\w+)")[1]
    until(lambda: buffer[:] == LINES.splitlines())
    assert not (scratch.workspace / "b.txt").exists()

    panel.close()
    panel.press(f":{undo}<CR>", "a.txt")
    nvim.keys(":CodePreview reject-all<CR>")
    nvim.see(r"Undo 3 files\?")
    nvim.type("y")
    until(lambda: buffer[:] == EDITED.splitlines())


def test_accept_all_in_a_turn_keeps_it_and_accepts_no_proposal(turned):
    nvim = turned.nvim
    panel = open_turn(nvim)
    call = turned.propose()
    nvim.see("an agent waits")
    nvim.keys(":CodePreview accept-all<CR>")
    nvim.see("Kept 3 files")
    panel.close()
    nvim.wait_for_preview("welcome")
    until(lambda: indicators(nvim) == ["app.py"])
    nvim.keys(":q<CR>")
    call.rejected()


def test_the_panel_leads_to_another_file_and_follows_a_decision_elsewhere(turned, talker, scratch):
    panel = open_turn(turned.nvim)
    panel.choose("b.txt")
    turned.nvim.keys("gCwhy?<CR>")
    panel.see("1 comment")
    scratch.cli("turn", "undo", "--yes", "b.txt")
    panel.see("↶ b.txt")
    turned.nvim.see("undone already")
    panel.close()
    turned.assert_tidy()
    assert "why?" in talker.prompt()


def test_an_open_buffer_follows_what_a_script_wrote(review, talker, scratch):
    with talker.turn():
        scratch.file("notes.txt", "rewritten by a script\n")
    review.nvim.see("rewritten by a script")


def test_an_unsaved_buffer_is_left_alone(turned, scratch):
    nvim = turned.nvim
    nvim.keys(":edit a.txt<CR>Gotyped<Esc>")
    open_turn(nvim)
    nvim.keys("gR<CR>")
    nvim.see("a.txt was left alone: it has unsaved changes in Neovim")

    done = scratch.cli("turn", "undo", "--yes")
    assert (done.returncode, "unsaved changes" in done.stdout) == (1, True)
    assert (scratch.workspace / "a.txt").read_text() == EDITED
    assert (scratch.workspace / "c.txt").exists()


def test_a_suspended_neovim_keeps_only_its_unsaved_files_from_an_undo(
    start_review, talker, scratch
):
    nvim = start_review(shell=True).nvim
    with talker.turn():
        talker.shell("echo more >> notes.txt; echo b > b.txt")
    nvim.type("ityped\x1b")
    nvim.wait_for_mode("n")
    nvim.type("\x1a")
    nvim.see("Stopped")
    done = scratch.cli("turn", "undo", "--yes")
    assert "notes.txt  left alone: it has unsaved changes" in done.stdout
    assert not (scratch.workspace / "b.txt").exists()


def test_a_neovim_that_cannot_be_asked_stops_an_undo(turned, scratch):
    before = tree(scratch.workspace)
    turned.nvim.signal(signal.SIGSTOP)
    done = scratch.cli("turn", "undo", "--yes")
    turned.nvim.signal(signal.SIGCONT)
    assert "Cannot tell which files are unsaved" in done.stderr
    assert tree(scratch.workspace) == before


def test_what_the_person_saves_during_a_turn_is_not_the_agents(review, talker, scratch):
    nvim = review.nvim
    scratch.file(".gitignore", ".env\n")
    for name in ("shared", "mixed", "reverted"):
        scratch.file(name, LINES)
    with talker.turn():
        wait_until_recording(nvim)
        save(nvim, "Gomine <C-V>000")
        save(nvim, ":edit new<CR>imine")
        save(nvim, ":edit .env<CR>isecret")
        save(nvim, ":edit reverted<CR>ccmine")
        talker.shell("sed -i s/^line.2$/agent/ shared mixed; sed -i s/mine/line\\ 1/ reverted")
        save(nvim, ":edit shared<CR>20Gccmine")
        save(nvim, ":edit mixed<CR>2GA and mine")
        talker.shell("sed -i s/^line.29$/agent/ shared mixed")

    assert talker.doubts() == {
        "mixed": "a change of yours, or another agent's, is mixed into it",
        "reverted": None,
        "shared": None,
    }
    stored = {
        file.parent.name + file.name for file in scratch.state.glob("turns/*/git/objects/*/*")
    }
    assert (blob_name(b"mine\n") in stored, blob_name(b"secret\n") in stored) == (True, False)
    assert talker.files()["mixed"]["added"] == 2
    talker.undo()
    files = {name: data.decode() for name, (_, data) in tree(scratch.workspace).items()}
    assert files["shared"] == with_lines(_20="mine")
    assert files["mixed"] == with_lines(_2="agent and mine", _29="agent")
    assert files["reverted"] == with_lines(_1="mine")
    assert (files["new"], files["notes.txt"]) == ("mine\n", NOTES + "mine \0\n")


def test_a_file_that_was_reviewed_at_the_gate_is_marked_so(review, talker, scratch):
    nvim = review.nvim
    with talker.turn():
        for path, old, new in ((review.path, "hello", "welcome"), ("notes.txt", "my", "our")):
            hook = talker.start("PreToolUse", tool_name="Edit", tool_input=edit(path, old, new))
            nvim.wait_for_preview(new)
            nvim.keys(":w<CR>")
            hook.answer()
        review.path.write_text(NEW)
        scratch.file("notes.txt", NOTES.replace("my", "our") + "and something unseen\n")

    nvim.see("changed 1 file;")
    assert indicators(nvim) == ["notes.txt"]
    panel = open_turn(nvim, "notes.txt")
    panel.see(r"✓ app.py +\+1 -1\s+reviewed at the gate\s+● notes.txt +\+2 -1")
    assert panel.line() == "and something unseen"


def test_undoing_an_uncertain_file_asks_first(review, talker, scratch):
    nvim = review.nvim
    talker.prompt()
    late = scratch.file("late.txt", "whose?\n")
    panel = open_turn(nvim, "late.txt")
    panel.see(r"late.txt.*\s+uncertain")
    for answer in "ny":
        assert late.exists()
        nvim.type(":CodePreview reject\r")
        nvim.see("may not be this agent's work")
        nvim.type(answer)
        nvim.see_no("Undo it")
    until(lambda: not late.exists())
    panel.close()
    review.assert_tidy()


def test_the_person_is_told_why_there_is_nothing_to_show(world, review, talker, scratch):
    review.nvim.type(":CodePreview turn\r")
    review.nvim.see("no turn has changed a file")
    talker.folder = scratch.root
    talker.prompt()
    until(lambda: "is or holds your home folder" in review.nvim.messages())


def test_a_save_that_is_too_large_to_report_makes_its_file_uncertain(review, talker, scratch):
    scratch.file("large", ("x" * 1023 + "\n") * 9 * 1024)
    with talker.turn():
        wait_until_recording(review.nvim)
        save(review.nvim, ":edit large<CR>ccmine")
        save(review.nvim, ":edit small<CR>imine")
        until(
            lambda: any("small" in f.read_text() for f in scratch.state.glob("turns/*/open/*.json"))
        )
    assert "too large to tell your part" in talker.doubts()["large"]


def test_an_undo_that_has_to_start_the_daemon_leaves_an_unsaved_buffer_alone(
    world, turned, scratch
):
    turned.nvim.keys(":edit a.txt<CR>Gotyped<Esc>")
    turned.nvim.see("typed")
    turned.daemon.stop()
    world.callback(stop_daemon, scratch)

    done = scratch.cli("turn", "undo", "--yes")
    assert "a.txt  left alone: it has unsaved changes" in done.stdout
    assert (scratch.workspace / "a.txt").read_text() == EDITED
