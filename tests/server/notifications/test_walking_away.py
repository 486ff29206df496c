"""A person who has walked away hears of what waits, on the desktop or on their phone."""

import json
import re
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.claude_hooks import edit, said
from tests.support.daemon import command_with
from tests.support.requests import ask
from tests.support.review import OLD, settings
from tests.support.turns import Talker
from tests.support.waiting import until

DOCUMENT = (Path(__file__).parents[3] / "docs/notifications.md").read_text()


@pytest.fixture
def app(scratch):
    return scratch.file("app.py", OLD)


def propose(talker, path):
    return talker.start("PreToolUse", tool_name="Edit", tool_input=edit(path), tool_use_id="call")


@pytest.fixture
def phone(scratch):
    """What a server on loopback has been sent by the recipe in the docs."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"])).decode()
            address = urlsplit(self.path)
            self.send_response(200)
            self.end_headers()
            posts.append((address.path, *parse_qs(address.query)["title"], body))

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        recipe = re.search(r"On a phone.*?```toml\n(.*?)```", DOCUMENT, re.DOTALL)[1]
        own = f"http://127.0.0.1:{server.server_port}/"
        recipe, count = re.subn(r"https?://[^/]+/", own, recipe)
        assert count == 1
        recipe = recipe.replace('"python3"', json.dumps(sys.executable))
        scratch.file(
            scratch.config, f"wait_for_reviewer = true\nnotify_after_seconds = 0\n{recipe}"
        )
        yield posts
        server.shutdown()


def test_an_edit_waits_with_no_reviewer_and_the_phone_is_told(world, scratch, app, phone):
    daemon = world.daemon(command=command_with("server.gate.waiting.ORPHAN_SECONDS", 0.01))
    assert "Edits wait for one" in scratch.cli("run", "true").stderr
    talker = Talker(world)
    talker.prompt("a private wish")
    hook = propose(talker, app)

    words = "Claude Code in project wants to edit app.py"
    until(lambda: phone == [("/YOUR-TOPIC", "Claude Code waits for you", words)], lambda: phone)
    daemon.call("accept", id=daemon.previews()[0]["id"])
    assert "updatedInput" in said(hook)
    ask(world, "Bash", {"command": "echo a private command"}, session_id="one")
    until(lambda: phone[1:])
    assert phone[1][2] == "Claude Code in project asks to run a command"
    talker.stop()
    until(lambda: [title for _, title, _ in phone[2:]] == ["Claude Code has finished"])

    # Neither the agent's own change of the file nor a crash ends the wait in this turn.
    scratch.file(scratch.config, "")
    daemon.stop(signal.SIGKILL)
    daemon = world.daemon(forked=True)
    propose(talker, app)
    daemon.wait_for_previews(1)


def test_the_desktop_is_told_of_a_session_and_of_a_preview_once_neovim_is_left(
    scratch, start_nvim, talker, hold, app
):
    def shown():
        return scratch.desktop.read_text()

    nvim = start_nvim(init=settings(auto_open=True))
    scratch.file(scratch.config, "notify_after_seconds = 3600")
    first = propose(talker, app)
    nvim.wait_for_preview("welcome")
    scratch.file(scratch.config, "notify_after_seconds = 0")
    second = propose(talker, scratch.file("second.py", OLD))
    nvim.wait_for("require('code_preview').status() == '2 previews'")
    hold("sh", "-c", "printf 'Go on? [y/n] '; read answer")

    until(lambda: "sh in project waits for an answer in its terminal" in shown(), shown)
    assert ".py" not in shown()
    nvim.command("doautocmd FocusLost")
    until(lambda: "wants to edit app.py, second.py" in shown(), shown)
    assert first.is_waiting() and second.is_waiting()
    assert shown().count("its terminal") == 1
