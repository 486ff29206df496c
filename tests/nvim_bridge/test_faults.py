import signal
import time

import pytest

from tests.support.review import NEW, every_layout
from tests.support.waiting import until

CORRECTED = NEW.replace("welcome", "hi")


def correct(review):
    review.nvim.keys("/welcome<CR>cwhi<Esc>")
    kept = review.scratch.home / ".local/state/nvim/code-preview/corrections"
    until(lambda: any("'hi '" in file.read_text() for file in kept.glob("*.json")))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_previews_outlive_their_neovim_with_the_corrections(review, start_nvim, number):
    first, second = review.show(), review.propose(NEW + "# second\n", "second")
    correct(review)
    review.nvim.signal(number)
    until(lambda: not review.daemon.status()["editors"])
    assert first.is_pending()
    following = start_nvim()
    following.wait_for_preview("'hi '")
    following.keys(":w<CR>")
    assert first.accepted() == CORRECTED
    following.wait_for_preview("# second")
    following.keys(":q<CR>")
    assert second.rejected()


@every_layout
def test_a_killed_daemon_leaves_no_orphan_and_loses_no_correction(review, world):
    review.show()
    review.propose(NEW + "# second\n", "second")
    correct(review)
    port = review.daemon.port
    review.daemon.stop(signal.SIGKILL)
    review.nvim.see("corrections not applied")
    assert "app.py was lost with the daemon" in review.nvim.messages()
    review.nvim.wait_until_as(review.before)
    assert review.nvim.lua("return require('code_preview').changes()") == []

    review.daemon = world.daemon()
    assert review.daemon.port == port
    review.agent = world.agent(review.daemon)
    call = review.show()
    review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW
    review.assert_tidy()
    review.nvim.keys(":CodePreview recover<CR>")
    until(lambda: review.nvim.lines() == CORRECTED.splitlines())


def test_a_stopping_daemon_answers_and_closes_its_previews(review):
    calls = [review.show(), review.propose(NEW, "second")]
    review.wait_until_known(2)
    assert review.daemon.stop() == 0
    assert all("stopped before a decision" in call.error()["message"] for call in calls)
    review.nvim.wait_until_as(review.before)
    assert [event["ending"] for event in review.nvim.events("Closed")] == ["aborted"]


def test_a_stopped_neovim_slows_nobody_and_is_sent_no_backlog(review, world, start_nvim):
    other_folder = review.scratch.folder("other")
    other = start_nvim(cwd=other_folder)
    review.nvim.signal(signal.SIGSTOP)
    replaced = [review.propose(f"{NEW}# {number}\n") for number in range(300)]
    assert all(call.rejected() for call in replaced[:-1])

    call = world.agent(review.daemon, folder=other_folder).open_diff(
        other_folder / "a", "elsewhere"
    )
    other.wait_for_preview("elsewhere")
    other.keys(":w<CR>")
    assert call.accepted() == "elsewhere"

    review.nvim.signal(signal.SIGCONT)
    review.nvim.wait_for_preview("# 299")
    assert len(review.nvim.events("Opened")) <= 2


def test_a_preview_that_cannot_be_shown_gets_an_error(review):
    review.nvim.command("set winwidth=90 winminwidth=90")
    review.nvim.command("lua vim.g.code_preview = { layout = 'tab' }")
    review.remember()
    assert "E36" in review.propose().error()["message"]
    review.nvim.wait_until_as(review.before)


def test_a_stop_does_not_wait_for_a_neovim_that_has_gone(review):
    review.show()
    review.nvim.signal(signal.SIGSTOP)
    review.daemon.process.send_signal(signal.SIGTERM)
    until(lambda: not (review.scratch.state / "hook.address").exists())
    # Nothing shows that the stop has begun to wait. Too short a pause only makes the test easier.
    time.sleep(0.3)
    review.nvim.signal(signal.SIGKILL)

    assert review.daemon.process.wait(20) == 0
    events = [entry["event"] for entry in review.scratch.log()]
    # On a slow machine the stop may give up before the Neovim has gone, but never afterwards.
    since = events[events.index("Neovim detached") :] if "Neovim detached" in events else []
    assert not [event for event in since if "is not reading" in event]
