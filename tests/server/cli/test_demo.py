import os
import signal
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import pytest

from tests.support.detached import is_alive
from tests.support.neovim import nvim_program
from tests.support.scratch import COMMAND


@pytest.fixture(autouse=True)
def surroundings(world, scratch):
    # The demo's home lies here, and Neovim 0.9 cannot open a file if its home has a % in it.
    scratch.tmp = scratch.env["TMPDIR"] = Path(world.enter_context(TemporaryDirectory(prefix="c ")))
    scratch.env["PATH"] = f"{Path(nvim_program()).parent}{os.pathsep}{os.defpath}"


def leftovers(scratch):
    folders = (scratch.home, scratch.workspace, scratch.tmp, scratch.runtime)
    return [path for folder in folders for path in folder.iterdir()]


def test_without_a_terminal_it_reviews_itself_and_prints_screens_and_answers(scratch):
    done = scratch.cli("demo")

    assert (done.returncode, done.stderr) == (0, "")
    screens = [line for line in done.stdout.splitlines() if line.startswith("│")]
    assert any("+ FREE_FROM = 5000" in line for line in screens)
    assert any(":w accept" in line for line in screens)
    for answer in (
        "cart.py: accepted (FILE_SAVED). The agent wrote it as proposed.\n",
        "correction:\n    - FREE_FROM = 50\n    + FREE_FROM = 5000\n",
        "tracking.py: rejected (DIFF_REJECTED)",
    ):
        assert answer in done.stdout
    assert done.stdout.endswith("and so are the files on disk.\n")
    assert leftovers(scratch) == []


def test_it_leaves_the_users_own_daemon_and_neovim_alone(scratch, daemon, nvim):
    before = daemon.status()

    assert scratch.cli("demo", env={"NVIM": nvim.address}).returncode == 0

    assert daemon.status() == before
    assert nvim.events("Opened") == []


def test_on_a_terminal_the_answers_are_the_persons_own(world, scratch):
    terminal = world.terminal([*COMMAND, "demo"])

    for name, keys in (
        ("cart.py", ":q\r"),
        ("shipping.py", ":s/50/7500/\r:w\r"),
        ("test_cart.py", ":q\r"),
        ("tracking.py", ":w\r"),
    ):
        terminal.see(rf"{name}.*:w accept")
        terminal.type(keys)
    terminal.see("That was the last one")
    terminal.type(":qa\r")

    assert terminal.process.wait(20) == 0
    terminal.see(r"\Acart.py: rejected(?s:.*)\+ FREE_FROM = 7500(?s:.*)^tracking.py: accepted")
    assert leftovers(scratch) == []


@pytest.mark.parametrize("ending", [":qa\r", signal.SIGTERM, signal.SIGHUP], ids=repr)
def test_leaving_mid_review_leaves_no_process_and_no_file(world, scratch, ending):
    terminal = world.terminal([*COMMAND, "demo"])
    terminal.see("Demo agent.*:w accept")
    started = psutil.Process(terminal.process.pid).children(recursive=True)

    if isinstance(ending, str):
        terminal.type(ending)
    else:
        terminal.process.send_signal(ending)

    assert terminal.process.wait(20) == (0 if isinstance(ending, str) else 128 + ending)
    assert b"Traceback" not in terminal.raw
    assert list(filter(is_alive, started)) == []
    assert leftovers(scratch) == []


def test_with_no_neovim_it_says_which_it_needs(scratch):
    done = scratch.cli("demo", env={"PATH": scratch.folder("empty")})

    assert done.returncode == 1
    assert "needs Neovim 0.9.5 or later, and there is no nvim on PATH" in done.stderr
