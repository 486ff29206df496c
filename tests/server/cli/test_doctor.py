import json
import os
import re
import signal

import pytest

from server.agents import INTEGRATIONS

pytestmark = pytest.mark.usefixtures("programs")


def doctor(scratch, **options):
    """The exit code, and each finding as (state, link, text with its remedy)."""
    done = scratch.cli("doctor", **options)
    assert done.stderr == ""
    body = done.stdout.rpartition("\n\n")[0].replace(f"\n{'':19}", " ")
    return done.returncode, [tuple(line.split(maxsplit=2)) for line in body.splitlines()]


def expect(scratch, state, link, pattern, **options):
    """Check that this is the only finding in its state."""
    code, findings = doctor(scratch, **options)
    found = [finding for finding in findings if finding[0] == state]
    assert [finding[1] for finding in found] == [link], findings
    assert re.search(pattern, found[0][2]), findings
    assert code == (state == "broken")


def test_with_every_link_sound_it_names_them_in_order_and_disturbs_nothing(scratch, daemon, nvim):
    before = nvim.snapshot()

    code, findings = doctor(scratch)

    links = ["config", *INTEGRATIONS, "proxy", "daemon", "lockfile", "handshake", "Neovim"]
    assert (code, [finding[:2] for finding in findings]) == (0, [("ok", link) for link in links])
    assert f"(pid {nvim.pid})" in findings[-1][2]
    assert daemon.token not in str(findings)
    assert nvim.snapshot() == before


def test_it_exits_in_good_order_after_asking_many_neovims(world, scratch):
    for _ in range(6):
        world.neovim()

    assert [doctor(scratch)[0] for _ in range(10)] == [1] * 10


def test_with_no_daemon_it_still_finds_the_neovim_and_starts_nothing(world, scratch):
    nvim = world.neovim()

    expect(scratch, "broken", "daemon", "Not running.*code-preview run AGENT")

    assert f"(pid {nvim.pid})" in doctor(scratch)[1][-1][2]
    assert not scratch.lockfiles.exists()


def test_a_state_folder_that_it_creates_is_private(scratch, programs):
    (programs / "copilot").symlink_to(programs / "claude")

    doctor(scratch)

    assert scratch.state.stat().st_mode & 0o777 == 0o700


def test_no_neovim(scratch, daemon):
    expect(scratch, "broken", "Neovim", "None would get previews.*in this folder")


def test_an_unrelated_neovim_is_told_from_a_missing_one(scratch, start_nvim):
    start_nvim(cwd=scratch.folder("elsewhere"))

    code, (*_, unrelated, missing) = doctor(scratch)

    assert (code, unrelated[0], missing[0]) == (1, "note", "broken")
    assert re.search("elsewhere is unrelated.*:cd", unrelated[2])


def test_a_neovim_that_does_not_answer(world, scratch, nvim):
    nvim.signal(signal.SIGSTOP)
    world.callback(nvim.signal, signal.SIGCONT)

    expect(scratch, "broken", "Neovim", "does not answer.*resume it")


def test_no_agent(scratch, programs, nvim):
    (programs / "claude").unlink()

    expect(scratch, "broken", "agents", "None is on PATH.*Install", env={"PATH": programs})


def test_an_agent_whose_hooks_are_off(scratch, nvim):
    scratch.file(scratch.home / ".claude/settings.json", '{"disableAllHooks": true}')

    expect(scratch, "broken", "claude", "disableAllHooks.*Remove it")


def test_an_agent_that_must_be_installed_is_broken_until_it_is(scratch, programs, nvim):
    (programs / "gemini").symlink_to(programs / "claude")

    expect(scratch, "broken", "gemini", "unreviewed.*code-preview install gemini")

    scratch.cli("install", "gemini")
    assert doctor(scratch)[0] == 0


@pytest.mark.parametrize(
    ("text", "state", "pattern"),
    [
        ("gate = 1", "broken", "gate: .*Correct the file"),
        ("gaet = 1", "note", "unknown key 'gaet'"),
    ],
)
def test_the_policy(scratch, nvim, text, state, pattern):
    scratch.file(scratch.config, text)

    expect(scratch, state, "config", pattern)


def test_what_the_gate_means_for_an_agent(scratch, nvim):
    scratch.file(scratch.config, 'gate = "agent"')

    expect(scratch, "note", "claude", "auto mode.*manual mode")


def test_a_gate_switched_from_neovim(scratch, nvim):
    nvim.type(":CodePreview gate agent\r")
    nvim.see('gate = "agent"')

    expect(scratch, "note", "daemon", 'gate = "agent".*outranks config.toml')


def test_a_proxy_is_named_but_not_its_password(scratch, nvim):
    env = {"https_proxy": "http://me:hunter2@127.0.0.1:1"}

    expect(scratch, "note", "proxy", "^(?!.*hunter2)https_proxy.*no_proxy", env=env)


@pytest.mark.parametrize(
    "damage", [os.unlink, lambda path: path.write_text("{")], ids=["gone", "cut"]
)
def test_a_lost_lockfile_is_reported_and_the_remedy_works(scratch, daemon, nvim, damage):
    damage(daemon.lockfile)

    expect(scratch, "broken", "lockfile", "code-preview serve.*writes it anew")

    scratch.cli("serve")
    assert doctor(scratch)[0] == 0


def test_a_lockfile_that_others_can_read(scratch, daemon, nvim):
    daemon.lockfile.chmod(0o644)

    expect(scratch, "broken", "lockfile", "mode 0644.*code-preview restart")


def test_a_lockfile_with_another_token(scratch, daemon, nvim):
    daemon.lockfile.write_text(daemon.lockfile.read_text().replace(daemon.token, "stale"))

    expect(scratch, "broken", "handshake", "HTTP 40[13].*code-preview restart")


def test_another_ides_lockfile_for_this_folder(scratch, nvim):
    rival = {"pid": os.getpid(), "ideName": "Other", "workspaceFolders": [str(scratch.root)]}
    scratch.file(scratch.lockfiles / "1.lock", json.dumps(rival))
    scratch.file(scratch.lockfiles / "2.lock", "not JSON")

    expect(scratch, "note", "lockfile", r"1\.lock, of Other, lists this folder too")
