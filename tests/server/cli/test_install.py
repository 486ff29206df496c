import json
import re
import subprocess
import sys

import pytest

from server.agents import INTEGRATIONS
from tests.support.scratch import COMMAND

pytestmark = pytest.mark.usefixtures("programs")


def about_claude(scratch):
    """What doctor says, with each remedy on the line of its finding."""
    lines = scratch.cli("doctor").stdout.replace(f"\n{'':19}", " ").splitlines()
    return "\n".join(" ".join(line.split()) for line in lines if line.split()[1:2] == ["claude"])


@pytest.mark.parametrize("scope", [[], ["--user"]], ids=["project", "user"])
@pytest.mark.parametrize("agent", INTEGRATIONS)
def test_each_agent_is_installed_and_removed_and_both_can_be_repeated(scratch, agent, scope):
    def first_line(command):
        done = scratch.cli(command, agent, *scope)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()[0]

    def wired():
        files = (p for p in scratch.root.rglob("*") if p.is_file())
        return [p for p in files if scratch.state not in p.parents and b"hook.py" in p.read_bytes()]

    wrote = first_line("install")
    assert wrote in [f"Wrote {file}" for file in wired()]
    assert wrote.startswith(f"Wrote {scratch.home if scope else scratch.workspace}")
    assert (scratch.state / "code-preview-hook.py").exists()
    assert first_line("install").startswith("Already installed")
    assert first_line("uninstall").startswith(("Removed", "Updated"))
    assert first_line("uninstall").startswith("Not installed")
    assert wired() == []


def test_uninstalling_names_the_wiring_that_remains(scratch):
    scratch.cli("install", "claude", "--user")

    assert "`code-preview uninstall claude --user`" in scratch.cli("uninstall", "claude").stdout


def test_an_unknown_target_lists_the_known_ones(scratch):
    done = scratch.cli("install", "emacs")

    assert done.returncode == 2
    assert all(name in done.stderr for name in (*INTEGRATIONS, "nvim"))


def test_a_bad_config_is_named_by_install_and_by_doctor(scratch):
    file = scratch.file(scratch.home / ".claude/settings.json", '{\n"a" 1}')

    done = scratch.cli("install", "claude", "--user")

    assert (done.returncode, done.stdout) == (1, "")
    assert f"{file}, line 2, column 5" in done.stderr
    assert f"broken claude {file}, line 2, column 5" in about_claude(scratch)


def test_doctor_tells_the_scopes_and_an_older_form_apart(scratch):
    assert "would add lasting wiring" in about_claude(scratch)
    scratch.cli("install", "claude")
    scratch.cli("install", "claude", "--user")
    file = scratch.home / ".claude/settings.json"
    settings = json.loads(file.read_text())
    del settings["hooks"]["Stop"]
    file.write_text(json.dumps(settings))

    _, project, user = about_claude(scratch).splitlines()

    assert project.startswith("ok claude Wired for this project")
    assert user.startswith("note claude Wired for this user")
    assert user.endswith("Run `code-preview install claude --user` again.")


def test_doctor_finds_that_the_installed_python_is_gone_and_the_remedy_works(scratch):
    moved = scratch.root / "environment"
    moved.symlink_to(sys.prefix)
    command = [moved / "bin/python", *COMMAND[1:], "install", "claude"]
    subprocess.run(command, cwd=scratch.workspace, env=scratch.env, check=True)
    moved.unlink()

    assert f"{moved}/bin/python is gone" in about_claude(scratch)

    assert scratch.cli("install", "claude").stdout.startswith("Updated")
    assert "ok claude Wired for this project" in about_claude(scratch)


def test_a_projects_wiring_names_no_path_and_does_nothing_in_another_home(scratch):
    for agent in INTEGRATIONS:
        assert scratch.cli("install", agent).returncode == 0
    texts = [path.read_text() for path in scratch.workspace.rglob("*") if path.is_file()]
    assert len(texts) == len(INTEGRATIONS)
    for own in (scratch.root.name[-8:], sys.prefix):
        assert not [text for text in texts if own in text]
    home = scratch.folder("another home")
    env = {"HOME": home, "XDG_STATE_HOME": home / "state"}

    commands = re.findall(r'"(?:command|bash)": (".*")', "\n".join(texts))
    assert len(commands) > 30
    for command in map(json.loads, commands):
        done = subprocess.run(["sh", "-c", command], env=scratch.environ(env), capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert re.search(
        r"broken +claude +Wired for this project.*is gone", scratch.cli("doctor", env=env).stdout
    )

    assert scratch.cli("install", "claude", env=env).stdout.startswith(f"Updated {home}")
    assert [path.read_text() for path in scratch.workspace.rglob("*") if path.is_file()] == texts
    assert re.search(r"ok +claude +Wired for this project", scratch.cli("doctor", env=env).stdout)
