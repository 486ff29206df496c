"""A Neovim that was started as $EDITOR is no reviewer."""

import os
import shlex
import sys

import pytest

from tests.support.neovim import nvim_program
from tests.support.turns import git
from tests.support.waiting import until

# As an agent does for its prompt: it writes a file, waits for the editor, and reads the file back.
CALLER = """
import os, subprocess
path = os.environ["FILE"]
with open(path, "w") as file:
    file.write("a draft")
subprocess.run([os.environ["EDITOR"], "--clean", path])
"""


def is_passed_over(daemon):
    status = daemon.status()
    return any("$EDITOR" in each["problem"] for each in status["editor_problems"])


def test_saving_a_commit_message_accepts_nothing(world, daemon, agent, scratch):
    git(scratch, "init")
    commit = ["git", "-c", "user.name=a", "-c", "user.email=a@localhost", "commit", "--allow-empty"]
    terminal = world.terminal(commit, env={"EDITOR": shlex.join([nvim_program(), "--clean"])})
    call = agent.open_diff(scratch.workspace / "a.txt", "unseen\n")
    until(lambda: is_passed_over(daemon), daemon.status)
    assert "editor" not in daemon.wait_for_previews(1)[0]
    terminal.type("iThe subject\x1b:wq\r")
    assert terminal.process.wait(20) == 0
    assert git(scratch, "log", "--format=%s") == b"The subject\n"
    assert call.is_pending()


@pytest.mark.parametrize("folder", ["tmp", "workspace"])
def test_any_programs_editor_is_no_reviewer_until_it_leaves_the_file(world, daemon, folder):
    env = {"EDITOR": nvim_program(), "FILE": getattr(world.scratch, folder) / "any name"}
    terminal = world.terminal([sys.executable, "-I", "-S", "-c", CALLER], env=env)
    until(lambda: is_passed_over(daemon), daemon.status)
    assert daemon.status()["editors"] == []
    terminal.type(":edit app.py\r")
    until(lambda: daemon.status()["editors"], terminal.screen)
    assert not is_passed_over(daemon)


def test_a_shells_own_editor_is_no_reviewer(world, daemon, scratch):
    """For Ctrl-X Ctrl-E, bash runs the editor as it runs any command."""
    (scratch.tmp / "line").write_text("echo hi\n")
    world.neovim(scratch.tmp / "line")
    until(lambda: is_passed_over(daemon), daemon.status)


def test_one_sign_alone_is_ordinary(world, daemon, scratch):
    git(scratch, "init")
    os.utime(scratch.workspace / ".git/config", (0, 0))
    daemon.wait_for_editor(world.neovim(".git/config"))
    scratch.file("fresh.txt", "just written\n")
    world.terminal(["sh", "-c", '"$0" --clean "$1"; true', nvim_program(), "fresh.txt"])
    until(lambda: len(daemon.status()["editors"]) == 2, daemon.status)
