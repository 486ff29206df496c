"""The real Claude Code, in the middle of a turn, while its daemon is killed and then upgraded."""

import subprocess
from contextlib import closing

from tests.agents.model import LAST_WORDS, Model, edit, read
from tests.agents.patch_reviews import decide
from tests.agents.poem import GREEN, POEM
from tests.agents.test_sessions import run, start_claude
from tests.support.daemon import control
from tests.support.detached import daemon_process, kill
from tests.support.upgrades import NEWER, newer_install
from tests.support.waiting import until


def test_claude_survives_kill_9_and_a_restart_and_its_next_edit_is_reviewed(
    world, scratch, nvim, poem
):
    def status():
        return control(scratch, "status")["result"]

    def wait_until_connected():
        until(lambda: [each.get("pid") for each in status()["agents"]] == [pid], session.tail)

    newer = newer_install(scratch)
    model = world.enter_context(closing(Model()))
    scratch.file("pause.sh", ": >paused; while [ -e paused ]; do sleep 0.1; done")
    session = start_claude(world, model, "--permission-mode", "manual", "--allowedTools", "Bash")
    pid = session.summary()["pid"]
    wait_until_connected()
    port = status()["port"]
    terminal = session.attach(size=(120, 40))
    # The turn stands still in this command until the test removes its file.
    model.play(read(poem), ("Bash", {"command": "sh pause.sh"}), edit(poem, "blue", "green"))
    run(scratch, "send", "claude", "recolour it")

    until((paused := scratch.workspace / "paused").exists, session.tail)
    kill([daemon_process(scratch)])
    assert "claude  working" in run(scratch, "list")
    wait_until_connected()
    where = {"cwd": scratch.workspace, "env": scratch.environ()}
    printed = subprocess.check_output([*newer, "restart"], **where, text=True)
    assert "These sessions run on: claude" in printed
    assert (status()["version"], status()["port"]) == (NEWER, port)
    wait_until_connected()
    paused.unlink()

    nvim.wait_for("require('code_preview').status() == '1 preview, waiting: claude'")
    assert nvim.lua("return require('code_preview').is_newer")
    assert poem.read_text() == POEM
    decide(nvim, "violets are green", ":w<CR>")
    terminal.see(LAST_WORDS)
    assert poem.read_text() == GREEN
    assert session.summary()["pid"] == pid
    assert "recolour it" in session.tail(history=True)
