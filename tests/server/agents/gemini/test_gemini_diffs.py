import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.gemini_client import INITIALIZE, discover
from tests.support.waiting import until

CHECKOUT = Path(__file__).parents[4]
# An agent in a process of its own, which the daemon can see and the test can kill.
AGENT = """
import json, sys
sys.path.insert(0, sys.argv[1])
from tests.support.gemini_client import GeminiClient
gemini = GeminiClient(json.loads(sys.argv[2])).connect()
gemini.open_diff("a.txt", "new\\n")
print(gemini.event())
"""


def accepted(path, text):
    return "ide/diffAccepted", {"filePath": str(path), "content": text}


def rejected(path):
    return "ide/diffRejected", {"filePath": str(path)}


def decide(daemon, how):
    assert "result" in daemon.call(how, id=daemon.previews()[0]["id"])


def test_an_untouched_proposal_comes_back_once_and_byte_for_byte(daemon, gemini, path):
    text = "\ufeffnëw\r\ndata: x\n\n\u2028 😀"
    assert gemini.open_diff(path, text)["result"] == {"content": []}
    (preview,) = daemon.previews()
    assert (preview["agent"], preview["path"]) == ("Gemini CLI", str(path))

    decide(daemon, "accept")

    assert gemini.close_diff(path) == {"content": None}
    assert gemini.last_events() == [accepted(path, text)]
    assert path.read_text() == "old\n"


def test_a_rejection_names_the_file_as_the_agent_did(daemon, gemini, path):
    link = path.with_name("link")
    link.symlink_to(path)
    gemini.open_diff(link, "new\n")

    decide(daemon, "reject")

    assert gemini.last_events() == [rejected(link)]


def test_a_correction_is_sent_and_an_empty_one_is_refused(gemini, nvim, path):
    gemini.open_diff(path, "new\n")
    nvim.wait_for_preview("new")

    nvim.keys("ggdG:w<CR>")
    until(lambda: "cannot be told to empty a file" in nvim.messages(), nvim.screen)
    nvim.keys("inewer<Esc>:w<CR>")

    assert gemini.event() == accepted(path, "newer\n")


def test_with_no_hook_to_hide_the_result_a_secret_is_not_sent(gemini, nvim, scratch):
    path = scratch.workspace / ".env"
    gemini.open_diff(path, "KEY=\n")
    nvim.wait_for_preview("KEY=")

    nvim.keys("Aswordfish<Esc>:w<CR>")
    until(lambda: "the text is private" in nvim.messages(), nvim.screen)
    nvim.keys("u:w<CR>")

    assert gemini.event() == accepted(path, "KEY=\n")


def test_a_skipped_file_is_left_to_the_agents_prompt(daemon, gemini, scratch, path):
    scratch.file(scratch.config, 'skip = ["*.txt"]')

    assert gemini.open_diff(path, "new\n")["result"] == {"content": []}

    assert daemon.previews() == []
    assert gemini.close_diff(path, suppressNotification=True) == {"content": "new\n"}


def test_a_crlf_file_is_shown_as_it_will_be_written(daemon, gemini, scratch):
    path = scratch.file("dos.txt", b"one\r\ntwo\r\n")
    gemini.open_diff(path, "one\nTWO\n")

    shown = daemon.call("show", id=daemon.previews()[0]["id"])["result"]
    decide(daemon, "accept")

    assert (shown["proposed"], shown["warnings"]) == ("one\r\nTWO\r\n", [])
    assert gemini.event() == accepted(path, "one\nTWO\n")


def test_closing_returns_the_proposal_and_neovim_keeps_the_correction(gemini, nvim, path):
    gemini.open_diff(path, "new\n")
    nvim.wait_for_preview("new")
    nvim.keys("Aer<Esc>")
    nvim.wait_for_preview("newer")

    assert gemini.close_diff(path, suppressNotification=True) == {"content": "new\n"}

    until(lambda: ":CodePreview recover" in nvim.messages(), nvim.screen)
    assert gemini.last_events() == []


def test_closing_aloud_is_a_rejection(daemon, gemini, path):
    gemini.open_diff(path, "new\n")

    assert gemini.close_diff(path) == {"content": "new\n"}

    assert daemon.previews() == []
    assert gemini.last_events() == [rejected(path)]


def test_a_replaced_preview_sends_nothing_that_would_answer_its_successor(daemon, gemini, path):
    gemini.open_diff(path, "first\n")
    gemini.open_diff(path, "second\n")

    decide(daemon, "accept")

    assert gemini.last_events() == [accepted(path, "second\n")]


def test_two_agents_have_previews_of_their_own(daemon, gemini, new_client, path):
    other = new_client().connect()
    gemini.open_diff(path, "mine\n")
    other.open_diff(path, "theirs\n")

    assert other.last_events() == [rejected(path)]
    decide(daemon, "accept")

    assert gemini.last_events() == [accepted(path, "mine\n")]


def test_a_decision_waits_for_the_stream(daemon, new_client, path):
    gemini = new_client()
    gemini.call("initialize", **INITIALIZE)
    gemini.open_diff(path, "new\n")
    decide(daemon, "accept")
    assert daemon.status()["agents"] == []

    assert gemini.listen().event() == accepted(path, "new\n")


def test_an_agent_is_known_by_its_process_and_its_preview_goes_with_it(
    world, scratch, daemon, start_nvim
):
    folder = scratch.folder("elsewhere")
    nvim = start_nvim()
    command = [sys.executable, "-c", AGENT, CHECKOUT, json.dumps(discover(daemon))]
    agent = world.terminal(command, cwd=folder, env={"NVIM": nvim.address}).process

    nvim.wait_for_preview("new")
    assert daemon.previews()[0]["path"] == str(folder / "a.txt")
    known = {"name": "Gemini CLI", "pid": agent.pid, "folder": str(folder)}
    assert daemon.status()["agents"] == [known | {"retry_seconds": 0, "reconnect": "/ide enable"}]

    agent.kill()
    daemon.wait_for_previews(0)
    assert daemon.status()["agents"] == []


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_stop_rejects_what_waits(daemon, gemini, path, number):
    gemini.open_diff(path, "new\n")

    assert daemon.stop(number) == 0

    assert list(iter(gemini.event, None)) == [rejected(path)]


def test_an_agent_that_does_not_read_holds_up_neither_others_nor_a_stop(
    daemon, gemini, new_client, path
):
    for _ in range(2):
        gemini.open_diff(path, "x" * 12_000_000)
        decide(daemon, "accept")
    other = new_client().connect()
    other.open_diff(path, "new\n")
    decide(daemon, "accept")

    assert other.event() == accepted(path, "new\n")
    assert daemon.stop() == 0


def test_calls_that_race_leave_one_answer_for_one_preview(daemon, gemini, path):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda number: gemini.open_diff(path, f"{number}\n"), range(40)))
    (preview,) = daemon.previews()
    survivor = daemon.call("show", id=preview["id"])["result"]["proposed"]

    decide(daemon, "accept")

    assert all("result" in reply for reply in replies)
    assert gemini.last_events() == [accepted(path, survivor)]
