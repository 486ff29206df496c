"""The rules of when and how the person is told, with no daemon."""

import asyncio
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from server.config import Config
from server.notifications import delivery, notifier
from server.notifications.delivery import Delivery, desktop_command
from server.notifications.matters import Matter, message
from server.notifications.notifier import Notifier
from server.review.owner import Owner
from server.review.preview import Caller
from tests.support.waiting import PATIENCE


async def never():
    return False


def matter(what, name="Codex", kind="edit", is_looked_at=never):
    caller = Caller(name, folder=Path("/", name))
    return Matter(kind, caller, Owner(name, "in shop"), what, is_looked_at)


async def test_each_open_and_unseen_matter_is_told_once_and_a_burst_together(monkeypatch):
    monkeypatch.setattr(notifier, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(notifier, "_LOOK_SECONDS", 0.01)
    sent, looks = asyncio.Queue(), asyncio.Queue()
    policy = SimpleNamespace(written=lambda: Config(notify_after_seconds=0))
    under_test = Notifier(policy, SimpleNamespace(send=lambda each, _: sent.put(each)))

    async def is_answered_meanwhile():
        under_test.remove(late)
        return False

    answered = matter("answered")
    late = matter("late", "Gemini", is_looked_at=is_answered_meanwhile)
    watched = matter("watched", "Copilot", is_looked_at=looks.get)
    burst = [*map(matter, "abcde"), matter("has a question", "Claude", "question")]
    for each in (answered, late, watched, *burst):
        under_test.add(each)
    under_test.remove(answered)
    for is_looking in (True, True, False):
        looks.put_nowait(is_looking)

    running = asyncio.create_task(under_test.run())
    async with asyncio.timeout(PATIENCE):
        first, second = await sent.get(), await sent.get()
    running.cancel()

    assert (first.title, first.kind, first.workspace) == ("2 agents need you", "edit", "/Codex")
    assert first.text.split("\n") == [
        "Codex in shop wants to edit a, b, c and 2 more",
        "Claude in shop has a question",
    ]
    assert second.text == "Copilot in shop wants to edit watched"
    assert under_test._seconds_left() is None


def test_a_name_stays_text_on_each_desktop():
    told = message([matter('<b>\\n"$(x)\x1b\udcff', "-e")])
    text = '-e in shop wants to edit <b>\\n"$(x)  '

    assert desktop_command(told, "darwin")[-3:] == ["--", "-e waits for you", text]
    assert "$(x)" not in "".join(desktop_command(told, "darwin")[:-1])
    assert desktop_command(told, "linux")[-1] == text.replace("<b>\\", "&lt;b&gt;\\\\")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["false"], "false exited with 1"),
        (["/no/such/program"], "cannot be started: No such file"),
        ([sys.executable, "-c", "import time; time.sleep(60)"], "had not finished"),
    ],
)
async def test_a_failure_is_reported_once_when_somebody_is_there(monkeypatch, command, cause):
    monkeypatch.setattr(delivery, "COMMAND_SECONDS", 0.1 if len(command) > 1 else PATIENCE)
    heard, present = [], []
    under_test = Delivery(lambda text: bool(present) and not heard.append(text))
    children = psutil.Process().children()

    await under_test.send(message([matter("a")]), command)
    present.append("Neovim")
    under_test.report_unheard()
    await under_test.send(message([matter("b")]), command)
    under_test.report_unheard()

    [report] = heard
    assert cause in report
    assert set(psutil.Process().children()) <= set(children)
