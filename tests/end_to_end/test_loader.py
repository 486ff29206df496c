"""`install nvim`, with nothing else running."""

import json
import os

import pytest

from tests.support.daemon import control
from tests.support.detached import daemon_process, stop_daemon
from tests.support.waiting import until

AGENT = '#!/bin/sh\necho "port=$CLAUDE_CODE_SSE_PORT first=$1"\nexec cat\n'


@pytest.fixture
def loader(world, scratch):
    world.callback(stop_daemon, scratch)
    return scratch.home / ".local/share/nvim/site/plugin/code_preview.lua"


def test_neovim_starts_the_daemon_and_the_next_one_joins_it(world, scratch, loader):
    assert str(loader) in scratch.cli("install", "nvim").stdout
    editors = [world.neovim(), world.neovim(env={"no_proxy": "intranet"})]
    ports = {nvim.wait_for("vim.env.CLAUDE_CODE_SSE_PORT") for nvim in editors}
    until(lambda: len(control(scratch, "status")["result"]["editors"]) == 2)
    assert ports == {str(control(scratch, "status")["result"]["port"])}
    assert editors[1].eval("$no_proxy").startswith("intranet,127.0.0.1")
    assert all(nvim.messages() == "" for nvim in editors)


def test_an_agent_in_a_terminal_goes_through_run_and_a_job_does_not(world, scratch, loader):
    (program := scratch.folder("bin") / "claude").write_text(AGENT)
    program.chmod(0o755)
    env = {"PATH": f"{program.parent}:{os.defpath}"}
    scratch.cli("install", "nvim", env=env)
    nvim = world.neovim("+terminal claude", env=env)
    port = nvim.see(r"port=(\d+) first=--")[1]
    assert int(port) == json.loads((scratch.state / "daemon.json").read_text())["port"]
    assert nvim.eval("system(['claude', 'own'], '')").endswith("first=own\n")


def test_no_launcher_stands_in_for_a_missing_agent(world, scratch, loader):
    scratch.cli("install", "nvim")
    nvim = world.neovim()
    nvim.wait_for("vim.env.CLAUDE_CODE_SSE_PORT")
    assert nvim.eval("executable('claude')") == 0


def test_installing_repeats_and_uninstalling_leaves_nothing(world, scratch, loader):
    assert "Wrote" in scratch.cli("install", "nvim").stdout
    assert "Already installed" in scratch.cli("install", "nvim").stdout
    assert "Removed" in scratch.cli("uninstall", "nvim").stdout
    assert "Not installed" in scratch.cli("uninstall", "nvim").stdout
    assert not loader.exists()
    assert world.neovim().eval("exists(':CodePreview')") == 0
    assert daemon_process(scratch) is None


def test_someone_elses_file_is_left_alone(scratch, loader):
    loader.parent.mkdir(parents=True)
    loader.write_text("-- mine\n")
    for command in ("install", "uninstall"):
        result = scratch.cli(command, "nvim")
        assert result.returncode == 1
        assert "is not code-preview's loader" in result.stderr
    assert loader.read_text() == "-- mine\n"


def test_a_daemon_that_cannot_start_is_reported(world, scratch, loader):
    scratch.cli("install", "nvim")
    (scratch.home / ".claude").write_text("a file where the folder should be")
    nvim = world.neovim()
    until(lambda: "The daemon did not start" in nvim.messages(), nvim.screen)
