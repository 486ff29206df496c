"""A Neovim is found although no file event told of it, and is asked even if it is no reviewer."""

import asyncio
import errno
import resource
import shutil
import signal
import sys

import psutil
import pytest

from nvim_bridge import unattached
from protocol.errors import EditorError
from tests.support.claude_hooks import denial, edit
from tests.support.review import NEW, OLD
from tests.support.turns import Talker
from tests.support.waiting import until

# A daemon that gets no watch, as when they are used up, and that never polls.
UNWATCHED = f"""
import watchdog.observers.api as api, nvim_bridge.editors as editors, server.__main__ as program
def refuse(*arguments, **options):
    raise OSError({errno.ENOSPC}, "inotify watch limit reached")
api.BaseObserver.schedule = refuse
editors._POLL_SECONDS, editors._LOOK_AGAIN_SECONDS = None, ()
program.main()
"""


def located(daemon):
    """The pid of the workspace's reviewer, after the look that the gate also takes."""
    found = daemon.call("locate", folder=str(daemon.scratch.workspace))["result"]
    return found.get("editor", {}).get("pid")


def test_a_neovim_is_found_after_the_runtime_folder_was_made_again(world, daemon, scratch):
    for _ in range(2):
        assert located(daemon) is None
        shutil.rmtree(scratch.runtime)
        scratch.runtime.mkdir(mode=0o700)
        nvim = world.neovim()
        daemon.wait_for_editor(nvim)
        nvim.signal(signal.SIGKILL)
        until(lambda: not daemon.status()["editors"])


def test_the_gate_finds_a_neovim_that_no_watch_told_of(world):
    daemon = world.daemon(command=[sys.executable, "-I", "-c", UNWATCHED])
    assert located(daemon) is None
    nvim = world.neovim()
    assert daemon.status()["editors"] == []
    proposed = {"tool_name": "Edit", "tool_input": edit(world.scratch.file("app.py", OLD))}
    hook = Talker(world).start("PreToolUse", tool_use_id="call", **proposed)
    nvim.wait_for_preview("welcome")
    nvim.keys(":q<CR>")
    assert denial(hook)


def test_a_neovim_that_started_while_descriptors_ran_out_is_found(world, daemon, scratch):
    assert located(daemon) is None
    process = psutil.Process(daemon.process.pid)
    limits = process.rlimit(resource.RLIMIT_NOFILE)
    process.rlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
    nvim = world.neovim()
    until(lambda: any("cannot look for Neovims" in entry["event"] for entry in scratch.log()))
    process.rlimit(resource.RLIMIT_NOFILE, limits)
    daemon.wait_for_editor(nvim)


def test_a_new_daemon_undoes_nothing_under_a_suspended_neovims_work(world, daemon, talker, scratch):
    file = scratch.file("a.txt", "old\n")
    with talker.turn():
        talker.shell("echo new > a.txt")
    turn = talker.latest()["id"]
    daemon.stop()
    nvim = world.neovim("a.txt", shell=True)
    nvim.command("call setline(1, 'mine')")
    nvim.type("\x1a")
    nvim.see("Stopped")
    assert "unsaved" in str(world.daemon(forked=True).call("turn/undo", turn=turn))
    assert file.read_text() == "new\n"


def test_a_silent_neovim_is_a_doubt_only_where_it_works(world, scratch, monkeypatch):
    monkeypatch.setattr(unattached, "ANSWER_SECONDS", 0.1)
    nvim = world.neovim()
    nvim.signal(signal.SIGSTOP)
    assert asyncio.run(unattached.unsaved(nvim.address, scratch.folder("other"))) == set()
    with pytest.raises(EditorError, match="Cannot tell which files are unsaved"):
        asyncio.run(unattached.unsaved(nvim.address, scratch.workspace))


def test_the_state_of_another_version_is_replaced_once_its_corrections_are_kept(review, world):
    nvim = review.nvim
    review.show()
    nvim.lua("""
        _G.status = require("code_preview").status
        local state = require("code_preview.state")
        state.version, state.of_that_version = nil, true
    """)
    nvim.keys("A # mine")
    nvim.wait_for_preview("# mine")
    review.daemon.stop()
    review.daemon = world.daemon(forked=True)
    nvim.see("no longer pending|lost")
    nvim.keys(" too<Esc>")
    review.daemon.wait_for_editor(nvim)
    assert nvim.lua("return require('code_preview.state').of_that_version") is None

    review.agent = world.agent(review.daemon)
    call = review.show()
    assert nvim.lua("return status()") == "1 preview"
    nvim.keys(":w<CR>")
    assert call.accepted() == NEW
    review.assert_tidy()
    nvim.keys(":CodePreview recover<CR>")
    until(lambda: "# mine too" in "".join(nvim.lines()), nvim.screen)
