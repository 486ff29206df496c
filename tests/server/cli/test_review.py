import json
import re

import pytest

from tests.support.scratch import COMMAND


def test_a_preview_is_listed_shown_and_accepted_with_no_editor(scratch, daemon, agent):
    path = scratch.file("a.txt", "one\ntwo\n")
    call = agent.open_diff(path, "one\nTWO\n")
    daemon.wait_for_previews(1)

    (listed,) = json.loads(scratch.cli("status", "--json").stdout)["previews"]
    assert listed == {
        "id": listed["id"],
        "path": str(path),
        "status": "modified",
        "agent": "Tester",
        "owner": "Tester in project",
    }
    assert scratch.cli("show", listed["id"]).stdout.endswith(" one\n-two\n+TWO\n")
    assert scratch.cli("accept", listed["id"]).returncode == 0

    assert call.accepted() == "one\nTWO\n"
    assert path.read_text() == "one\ntwo\n"


def propose(daemon, agent, path, text):
    call = agent.open_diff(path, text)
    (preview,) = daemon.wait_for_previews(1)
    return call, preview["id"]


def test_a_rejection_reaches_the_agent_and_closes_the_preview(scratch, daemon, agent, nvim):
    before, path = nvim.snapshot(), scratch.workspace / "new.txt"
    call, preview = propose(daemon, agent, path, "one\n")
    nvim.wait_for_preview("one")
    assert "--- /dev/null\n" in scratch.cli("show", preview).stdout

    done = scratch.cli("reject", preview, "--reason", "not now")

    assert done.stdout == f"Rejected {path}\n"
    assert call.rejected()
    nvim.wait_until_as(before)
    assert not path.exists()


def test_proposed_prints_the_text_byte_for_byte(scratch, daemon, agent):
    text = "\ufeffé\r\n\x1b[31m\x00\rno final newline"
    _, preview = propose(daemon, agent, scratch.workspace / "a.txt", text)

    assert scratch.cli("show", preview, "--proposed", text=False).stdout == text.encode()


@pytest.mark.parametrize("words", [["status"], ["show", "ID"], ["show", "ID", "--proposed"]])
def test_an_agents_text_cannot_drive_the_terminal(world, scratch, daemon, words):
    title = "\x1b]0;title\x07"
    agent = world.agent(daemon, name=f"Agent{title}")
    _, preview = propose(daemon, agent, scratch.workspace / f"a{title}.txt", f"{title}\n")

    terminal = world.terminal(
        [*COMMAND, *(preview if word == "ID" else word for word in words)], size=(250, 30)
    )

    terminal.see(re.escape(r"\x1b]0;title\x07"))
    assert terminal.process.wait(20) == 0
    assert b"\x1b]" not in terminal.raw


def test_show_says_in_words_what_the_lines_do_not_show(scratch, daemon, agent):
    _, preview = propose(daemon, agent, scratch.file("a.txt", "one\n"), "one")

    assert re.search("^Note: .*final newline", scratch.cli("show", preview).stdout, re.MULTILINE)


def test_an_accept_after_the_file_changed_needs_force(scratch, daemon, agent):
    path = scratch.file("a.txt", "one\n")
    call, preview = propose(daemon, agent, path, "two\n")
    path.write_text("newer\n")

    refused = scratch.cli("accept", preview)

    assert refused.returncode == 1
    assert re.search("changed on disk.*--force", refused.stderr)
    assert call.is_pending()
    assert scratch.cli("accept", preview, "--force").returncode == 0
    assert call.accepted() == "two\n"


@pytest.mark.parametrize("command", ["show", "accept", "reject"])
def test_a_preview_that_is_decided_already_is_named_in_the_error(scratch, daemon, agent, command):
    call, preview = propose(daemon, agent, scratch.workspace / "a.txt", "one\n")
    scratch.cli("reject", preview)

    done = scratch.cli(command, preview)

    assert done.returncode == 1
    assert preview in done.stderr
    assert call.rejected()
