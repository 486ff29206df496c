"""One set of scenarios for the three reviewers. The test is the agent, and proposes by hook."""

import json
import re
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.claude_hooks import denial, edit, reply, said
from tests.support.patches import patch
from tests.support.review import settings
from tests.support.turns import LINES, Talker, with_lines
from tests.support.waiting import until

PROPOSED = with_lines(_20="twenty")


class InNeovim:
    name = "Neovim"

    def __init__(self, world, daemon, _):
        # pynvim cannot share a thread with Playwright.
        self._thread = world.enter_context(ThreadPoolExecutor(1))
        self._scratch = world.scratch
        start = lambda: world.neovim(init=settings(), size=(160, 40))  # noqa: E731
        self.nvim = self._thread.submit(start).result()
        daemon.wait_for_editor(self.nvim)

    def _do(self, method, *arguments):
        return self._thread.submit(getattr(self.nvim, method), *arguments).result()

    def see_file(self, text):
        self._do("wait_for_preview", text)

    open = see_file

    def correct(self):
        self._do("keys", "gg/twenty<CR>A!<Esc>")

    def comment(self, text):
        self._do("keys", f"gg/twenty<CR>gC{text}<CR>")

    def drop_all(self):
        self._do("keys", "gg/twenty<CR>:CodePreview drop<CR>")

    def accept(self):
        self._do("keys", ":w<CR>")

    def force(self):
        self._do("keys", ":w!<CR>")

    def wait_until_closed(self):
        until(lambda: self._do("events", "Closed"))

    def hear(self, text):
        until(lambda: text in self._do("messages"), lambda: self._do("messages"))

    def see(self, text):
        self._do("see", re.escape(text))

    def ask_why(self):
        self._do("keys", "gW")

    def kept(self):
        folder = self._scratch.home / ".local/state/nvim/code-preview/corrections"
        return list(folder.glob("*.json"))

    def recovered(self):
        self._do("keys", ":CodePreview recover<CR>")
        self._do("wait_for", "vim.fn.bufname():find('^recovered') ~= nil")
        return "".join(f"{line}\n" for line in self._do("lines"))


class OnThePage:
    name = "the web page"

    def __init__(self, _world, _daemon, open_tab):
        self.tab = open_tab()

    def open(self, text):
        self.tab.page.get_by_role("link", name="a.txt modified").click()
        self.see_file(text)

    def see_file(self, text):
        self.tab.wait_for_file("a.txt")
        self.tab.until(lambda: self._unfold() or text in self.tab.page.inner_text(".diff"))

    def _unfold(self):
        self.tab.page.evaluate("document.querySelector('.cm-collapsedLines')?.click()")

    def correct(self):
        self.tab.append("twenty", "!")

    def comment(self, text):
        self.tab.line("twenty").click()
        self.tab.press("Comment")
        self.tab.answer(text)

    def drop_all(self):
        self.tab.page.get_by_role("button", name="Drop this hunk").click()

    def accept(self):
        self.tab.press("Accept")

    def force(self):
        self.tab.press("Accept anyway")

    def wait_until_closed(self):
        self.tab.until(lambda: self.tab.page.locator(".diff").count() == 0)

    def hear(self, text):
        self.tab.see(text)

    def see(self, text):
        self.tab.until(lambda: text in self.tab.page.inner_text("article"))

    def ask_why(self):
        self.tab.page.locator(".explanation summary").click()

    def kept(self):
        keys = self.tab.page.evaluate("Object.keys(localStorage)")
        return [key for key in keys if key.startswith("draft:")]

    def recovered(self):
        self.tab.press("Copy them")
        return self.tab.until(self.tab.clipboard)


class OnTheCommandLine:
    name = "the command line"

    def __init__(self, world, daemon, open_tab):
        # A hook waits only while a person is present.
        open_tab()
        self._scratch, self._daemon, self._printed = world.scratch, daemon, ""

    def _run(self, *words):
        done = self._scratch.cli(*words, self._id)
        self._printed += done.stdout + done.stderr
        return done

    def open(self, text):
        self._id = until(self._daemon.previews)[0]["id"]
        self.see_file(text)

    def see_file(self, text):
        assert text in self._run("show", "--proposed").stdout

    def accept(self):
        self._run("accept")

    def force(self):
        assert self._run("accept", "--force").returncode == 0

    def hear(self, text):
        until(lambda: text in self._printed or not self._run("show"), lambda: self._printed)

    see = hear

    def ask_why(self):
        self._run("show", "--why")


class Edit:
    """One Edit of Claude Code's, with no IDE connection: line 20 becomes "twenty"."""

    def __init__(self, world):
        self.path = world.scratch.file("a.txt", LINES)
        self._talker = Talker(world)
        self._call = {"tool_name": "Edit", "tool_use_id": "call"}
        self._given = edit(self.path, "line 20", "twenty")
        self.hook = self._talker.start("PreToolUse", **self._call, tool_input=self._given)

    def allowed(self):
        answer = said(self.hook)
        assert answer.get("permissionDecision") != "deny", answer
        self._given = answer["updatedInput"]
        return answer

    def write(self, suffix=""):
        """Run the tool as it was allowed, and return the file's text."""
        old, new, text = self._given["old_string"], self._given["new_string"], self.path.read_text()
        assert text.count(old) == 1
        self.path.write_text(text.replace(old, new) + suffix)
        self._talker.start("PostToolUse", **self._call, tool_input=self._given).answer()
        return self.path.read_text()


@pytest.fixture
def reviewer(kind, world, daemon, open_tab):
    return kind(world, daemon, open_tab)


@pytest.fixture
def proposal(world, reviewer):
    proposal = Edit(world)
    reviewer.open("twenty")
    return proposal


all_three = pytest.mark.parametrize("kind", [InNeovim, OnThePage, OnTheCommandLine])
those_that_edit = pytest.mark.parametrize("kind", [InNeovim, OnThePage])


@all_three
def test_the_owner_the_prompt_and_a_late_transcript_are_shown_as_text(world, scratch, reviewer):
    remark = "<b>50%</b> %{1+1} of it"
    Talker(world, "another").prompt()
    talker = Talker(world)
    talker.prompt("Spell it\nout")
    transcript = scratch.file(scratch.home / "one.jsonl", "")
    given = edit(scratch.file("a.txt", LINES), "line 20", "twenty")
    call = {"tool_name": "Edit", "tool_use_id": "call", "tool_input": given}
    talker.start("PreToolUse", **call, transcript_path=str(transcript))
    reviewer.open("twenty")
    transcript.write_text(reply("call", f"{remark}\x1b[2J{' and so on' * 30}\nThe last line."))

    for text in ("Claude Code #2 in project", "Prompt: Spell it out", f"Model: {remark}"):
        reviewer.see(text)
    reviewer.ask_why()
    reviewer.see("The last line.")
    log = "".join(path.read_text() for path in scratch.state.glob("*.log"))
    assert "preview opened" in log
    assert "Spell" not in log and "so on" not in log


@all_three
def test_a_save_that_does_not_conflict_is_merged_and_shown(reviewer, proposal):
    for saved in ({"_2": "mine"}, {"_2": "mine", "_29": "later"}):
        proposal.path.write_text(with_lines(**saved))
        reviewer.accept()
        reviewer.see_file([*saved.values()][-1])
        reviewer.hear("a.txt was changed on disk meanwhile")
        assert proposal.hook.process.poll() is None
    reviewer.accept()
    proposal.allowed()
    assert proposal.write() == with_lines(_2="mine", _20="twenty", _29="later")


@all_three
def test_a_conflict_needs_force_which_overwrites_only_what_it_names(reviewer, proposal):
    proposal.path.write_text(with_lines(_2="mine", _20="clash"))
    reviewer.accept()
    reviewer.hear("overwrites line 20")
    assert proposal.hook.process.poll() is None
    reviewer.force()
    proposal.allowed()
    assert proposal.write() == with_lines(_2="mine", _20="twenty")


@those_that_edit
def test_corrections_and_comments_are_carried_into_a_merge(reviewer, proposal):
    reviewer.correct()
    reviewer.comment("nice")
    proposal.path.write_text("on top\n" + LINES)
    reviewer.accept()
    reviewer.see_file("on top")
    reviewer.accept()
    assert "a.txt:21 of the proposal" in json.dumps(proposal.allowed())
    assert proposal.write() == "on top\n" + with_lines(_20="twenty!")


@those_that_edit
def test_a_merge_for_another_reviewer_does_not_let_this_one_undo_the_save(
    reviewer, proposal, daemon
):
    reviewer.correct()
    proposal.path.write_text(with_lines(_2="mine"))
    assert daemon.call("accept", id=daemon.previews()[0]["id"])["error"]["data"]["merged"]
    reviewer.accept()
    reviewer.see_file("mine")
    reviewer.accept()
    proposal.allowed()
    assert proposal.write() == with_lines(_2="mine", _20="twenty!")


@those_that_edit
def test_dropping_every_hunk_rejects(reviewer, proposal):
    reviewer.drop_all()
    reviewer.accept()
    assert "rejected the change to a.txt" in denial(proposal.hook)
    reviewer.hear("every change was dropped")
    until(lambda: not reviewer.kept())


@all_three
def test_a_write_that_differs_from_the_accept_is_reported(reviewer, proposal):
    reviewer.accept()
    proposal.allowed()
    proposal.write(suffix="formatted\n")
    # Neovim gets the gate's one notice a turn, and not a message for each such file.
    is_neovim = reviewer.name == "Neovim"
    reviewer.hear("a.txt differs" if is_neovim else "a.txt was written, but not as it was accepted")


@those_that_edit
def test_an_accept_from_elsewhere_says_where(reviewer, proposal, daemon):
    reviewer.correct()
    until(reviewer.kept)
    daemon.call("accept", id=daemon.previews()[0]["id"])
    proposal.allowed()
    assert proposal.write() == PROPOSED
    reviewer.hear(
        "a.txt was accepted from the command line"
        if reviewer.name == "Neovim"
        else "a.txt was written"
    )
    reviewer.hear("not applied")
    assert reviewer.recovered() == with_lines(_20="twenty!")


@those_that_edit
def test_a_correction_is_kept_until_it_is_written(reviewer, proposal):
    reviewer.correct()
    reviewer.accept()
    proposal.allowed()
    until(reviewer.kept)
    assert proposal.write() == with_lines(_20="twenty!")
    until(lambda: not reviewer.kept())


@those_that_edit
@pytest.mark.parametrize("accepted", [False, True], ids=["pending", "accepted"])
def test_a_correction_outlives_the_daemon(reviewer, proposal, daemon, world, accepted):
    reviewer.correct()
    if accepted:
        reviewer.accept()
        proposal.allowed()
        reviewer.wait_until_closed()
    until(reviewer.kept)
    proposal.hook.process.send_signal(signal.SIGSTOP)
    daemon.stop(signal.SIGKILL)
    world.daemon(forked=True)
    reviewer.hear("ended before it saw the write" if accepted else "a.txt was lost with the daemon")
    assert reviewer.recovered() == with_lines(_20="twenty!")


@all_three
def test_a_file_of_a_patch_waits_for_the_others_and_may_yet_be_denied(reviewer, world, daemon):
    path = world.scratch.file("a.txt", LINES)
    sections = "*** Update File: a.txt", "@@", "-line 20", "+twenty", "*** Add File: b.txt", "+new"
    given = {"tool_name": "apply_patch", "tool_input": {"command": patch(*sections)}}
    hook = Talker(world, agent="codex").start("PreToolUse", **given)
    other = daemon.wait_for_previews(2)[1]["id"]
    reviewer.open("twenty")
    can_edit = hasattr(reviewer, "correct")
    if can_edit:
        reviewer.correct()
    reviewer.accept()
    reviewer.hear("a.txt is accepted, and waits for the other files")

    path.write_text("newer\n")
    daemon.call("reject", id=other)
    assert "a.txt changed on disk" in denial(hook)
    reviewer.hear("a.txt was denied")
    assert not can_edit or reviewer.recovered() == with_lines(_20="twenty!")


@those_that_edit
def test_the_end_of_a_turn_is_announced(reviewer, world, scratch):
    with Talker(world).turn():
        scratch.file("b.txt", "new\n")
    reviewer.hear("changed 1 file")
