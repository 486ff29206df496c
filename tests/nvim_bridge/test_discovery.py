"""Which Neovims are found, and which of them gets a preview."""

import os
import signal
import socket
import subprocess

import pytest

from tests.support.daemon import command_with
from tests.support.neovim import nvim_program
from tests.support.waiting import until


def holder(daemon, agent, path, tab="tab"):
    """The pid of the Neovim that gets this file's preview."""
    call = agent.open_diff(path, "text\n", tab)
    [preview] = daemon.wait_for_previews(1)
    agent.close_tab(tab)
    assert call.rejected()
    return preview.get("editor")


@pytest.mark.parametrize("daemon_first", [True, False])
@pytest.mark.parametrize(
    "env",
    [{}, {"XDG_RUNTIME_DIR": None}, {"NVIM_APPNAME": "other"}],
    ids=["runtime folder", "temporary folder", "NVIM_APPNAME"],
)
def test_a_plain_neovim_is_found(world, env, daemon_first):
    daemon = world.daemon() if daemon_first else None
    nvim = world.neovim(env=env)
    daemon = daemon or world.daemon()
    daemon.wait_for_editor(nvim)
    world.agent(daemon).open_diff(world.scratch.workspace / "a.txt", "found\n")
    nvim.wait_for_preview("found")


def test_a_preview_waits_for_the_first_neovim(world, daemon, agent, scratch):
    call = agent.open_diff(scratch.workspace / "a.txt", "early\n")
    daemon.wait_for_previews(1)
    nvim = world.neovim()
    nvim.wait_for_preview("early")
    nvim.keys(":w<CR>")
    assert call.accepted() == "early\n"


@pytest.mark.parametrize("how", ["--nvim", "NVIM", "NVIM_LISTEN_ADDRESS"])
def test_a_named_address_is_found_and_the_pidfile_finds_it_again(world, scratch, how):
    nvim = world.neovim("--listen", scratch.root / "own.sock")
    named = (
        world.daemon(how, nvim.address)
        if how == "--nvim"
        else world.daemon(env={how: nvim.address})
    )
    named.wait_for_editor(nvim)
    named.stop()
    world.daemon().wait_for_editor(nvim)


def test_nvim_flag_pairs_an_editor_from_another_folder(world, scratch):
    nvim = world.neovim(cwd=scratch.folder("elsewhere"))
    daemon = world.daemon("--nvim", nvim.address)
    daemon.wait_for_editor(nvim)
    assert holder(daemon, world.agent(daemon), scratch.workspace / "a") == nvim.pid


def test_a_killed_neovims_pidfile_is_cleared(nvim, scratch):
    assert [file.name for file in (scratch.state / "editors").iterdir()] == [str(nvim.pid)]
    nvim.signal(signal.SIGKILL)
    until(lambda: not list((scratch.state / "editors").iterdir()))


def test_a_dead_or_silent_socket_holds_nobody_up(world, scratch):
    with socket.socket(socket.AF_UNIX) as dead, socket.socket(socket.AF_UNIX) as silent:
        dead.bind(str(scratch.runtime / "nvim.1.0"))
        silent.bind(str(scratch.runtime / "nvim.2.0"))
        silent.listen()
        daemon, nvim = world.daemon(), world.neovim()
        daemon.wait_for_editor(nvim)
        assert holder(daemon, world.agent(daemon), scratch.workspace / "a") == nvim.pid
        assert daemon.stop() == 0


def test_a_headless_neovim_is_a_reviewer_only_once_it_has_a_ui(world, daemon, agent, scratch):
    headless = world.terminal([nvim_program(), "--clean", "--headless"])
    [address] = until(lambda: list(scratch.runtime.glob("nvim.*.0")))
    with socket.socket(socket.AF_UNIX) as probe:
        # The socket's file appears a moment before Neovim listens on it.
        until(lambda: probe.connect_ex(str(address)) == 0)
    assert "editor" not in daemon.call("locate", folder=str(scratch.workspace))["result"]
    agent.open_diff(scratch.workspace / "a.txt", "for eyes only\n")
    assert "editor" not in daemon.wait_for_previews(1)[0]
    world.terminal([nvim_program(), "--clean", "--remote-ui", "--server", address]).see("for eyes")
    assert daemon.previews()[0]["editor"] == headless.process.pid


def test_the_deepest_folder_wins_and_an_unrelated_editor_never(world, daemon, start_nvim, scratch):
    first, second, third = (scratch.folder(name) for name in ("a", "a2", "c"))
    inner = scratch.folder("a/inner")
    pids = {folder: start_nvim(cwd=folder).pid for folder in (inner, first, second)}
    agent = world.agent(daemon, folder=third)
    assert holder(daemon, agent, first / "x") == pids[first]
    assert holder(daemon, agent, inner / "deep/x") == pids[inner]
    assert holder(daemon, agent, second / "x") == pids[second]
    assert holder(daemon, agent, third / "x") is None


def test_a_file_outside_goes_to_the_agents_project(nvim, daemon, agent, scratch):
    assert holder(daemon, agent, scratch.home / ".profile") == nvim.pid


@pytest.mark.parametrize(
    ("start", "commands"),
    [
        ("project", "set autochdir | edit ../outside/b.txt"),
        ("outside", "set autochdir | edit ../project/a.txt | edit ../outside/b.txt"),
        ("outside", "edit ../project/a.txt | split b.txt"),
    ],
)
def test_a_folder_that_follows_the_cursor_loses_no_project(
    daemon, agent, start_nvim, scratch, start, commands
):
    outside = scratch.folder("outside")
    nvim = start_nvim(cwd=scratch.root / start)
    nvim.command(commands)
    until(lambda: daemon.status()["editors"][0]["folder"] == str(outside), daemon.status)
    until(lambda: holder(daemon, agent, scratch.workspace / "a.txt") == nvim.pid)
    assert holder(daemon, agent, scratch.workspace / "sub/new.txt") == nvim.pid


def test_a_worktree_belongs_to_its_repository(world, daemon, start_nvim, scratch):
    tree = scratch.root / "tree"
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["commit", "--allow-empty", "-m", "first"], ["worktree", "add", tree]):
        subprocess.run(
            ["git", *identity, *words],
            cwd=scratch.workspace,
            env=scratch.environ({"PATH": os.environ["PATH"]}),
            check=True,
            capture_output=True,
        )
    nvim, _ = start_nvim(), start_nvim(cwd=scratch.folder("unrelated"))
    assert holder(daemon, world.agent(daemon, folder=tree), tree / "x") == nvim.pid


def test_the_most_recently_focused_wins_a_tie(daemon, agent, start_nvim, scratch):
    editors = [start_nvim(), start_nvim()]
    for nvim in [*editors, editors[0]]:
        nvim.type("\x1b[O\x1b[I")
        until(lambda nvim=nvim: holder(daemon, agent, scratch.workspace / "x") == nvim.pid)


def test_the_neovim_that_started_the_agent_wins(world, daemon, start_nvim, scratch):
    parent, _ = start_nvim(cwd=scratch.folder("elsewhere")), start_nvim()
    pid = parent.eval("jobpid(jobstart(['cat']))")
    assert holder(daemon, world.agent(daemon, pid=pid), scratch.workspace / "x") == parent.pid


def test_the_lockfile_follows_the_editors_folders(daemon, nvim, scratch):
    moved = scratch.folder("moved")
    nvim.api.api.set_current_dir(str(moved))
    until(lambda: str(moved) in daemon.status()["workspaces"])
    assert str(moved) in daemon.lockfile.read_text()


def test_a_relative_path_resolves_from_the_agents_folder(world, daemon, nvim, scratch):
    file = scratch.file("sub/a.txt", "old\n")
    scratch.file("a.txt", "the wrong file\n")
    world.agent(daemon, folder=file.parent).open_diff("a.txt", "new\n")
    nvim.see("- old")
    assert nvim.eval("b:code_preview.path") == str(file)


def test_too_old_a_neovim_is_told_once_and_gets_no_preview(world, scratch):
    daemon = world.daemon(command=command_with("nvim_bridge.OLDEST_NEOVIM", (9, 0, 0)))
    nvim = world.neovim()
    nvim.see(r"Neovim 0\.\d+\.\d+ is too old to show previews: upgrade to 9\.0\.0")
    [problem] = until(lambda: daemon.status()["editor_problems"])
    assert problem["address"] == nvim.address

    assert holder(daemon, world.agent(daemon), scratch.workspace / "a") is None
    assert "editor" not in daemon.call("locate", folder=str(scratch.workspace))["result"]
    assert nvim.messages().count("too old") == 1
    assert "too old" in scratch.cli("status").stdout
