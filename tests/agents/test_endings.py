"""With the real agents, a reviewer hears what was written, and one who leaves opens no gate."""

import json
import signal

from tests.agents.gemini import Gemini
from tests.agents.gemini_model import replace
from tests.agents.gemini_model import write as write_file
from tests.agents.model import edit, read, write
from tests.agents.own_hooks import PrintingClaude, wait_for_exit
from tests.agents.patch_reviews import apply_patch, decide, recolour
from tests.agents.patchers import Codex
from tests.agents.poem import GREEN, POEM, propose_green
from tests.support.endings import Endings
from tests.support.turns import Talker
from tests.support.waiting import until


def listen(daemon, nvim):
    daemon.wait_for_editor(nvim)
    return Endings(nvim)


def test_claude_with_a_formatter_a_secret_and_a_neovim_that_goes(world, scratch, daemon, nvim):
    endings = listen(daemon, nvim)
    code, secret, last = (scratch.workspace / name for name in ("a.py", ".env", "last.txt"))
    formatter = {"type": "command", "command": "sleep 0.3; sed -i 's/x=1/x = 1/' a.py"}
    hooks = {"PostToolUse": [{"matcher": "Write", "hooks": [formatter]}]}
    scratch.file(scratch.home / ".claude/settings.json", json.dumps({"hooks": hooks}))
    claude = PrintingClaude(
        world,
        write(code, "x=1\n"),
        write(secret, "KEY=\n"),
        write(last, "rejected\n"),
        write(last, "waited\n"),
        options=["--permission-mode", "acceptEdits"],
    )

    decide(nvim, "x=1", ":w<CR>")
    decide(nvim, "KEY=", "Aswordfish<Esc>:w<CR>")
    endings.wait_for("a.py", "written_otherwise")
    endings.wait_for(".env", "written")
    nvim.wait_for_preview("rejected")
    assert len([text for text in endings.notices() if "differs" in text]) == 1
    [first] = daemon.previews()
    nvim.signal(signal.SIGKILL)
    until(lambda: not daemon.status()["editors"])
    daemon.call("reject", id=first["id"])
    [second] = daemon.wait_for_previews(1)
    assert not last.exists()
    daemon.call("accept", id=second["id"])
    wait_for_exit(claude)

    assert (secret.read_text(), last.read_text()) == ("KEY=swordfish\n", "waited\n")
    assert "corrected the change to .env" in claude.model.heard()
    assert "swordfish" not in claude.model.heard()
    reviews = {name: file.get("review") for name, file in Talker(world).files().items()}
    assert reviews == {"a.py": None, ".env": "gate", "last.txt": "gate"}


def test_claude_over_its_ide_connection(scratch, claude, nvim, poem):
    propose_green(claude, nvim, poem)
    endings = Endings(nvim)
    nvim.keys(":w<CR>")
    claude.finish()
    endings.wait_for("poem.txt", "written")

    secret = scratch.file(".env", "KEY=\r\nB=1\r\n")
    claude.ask(read(secret), edit(secret, "KEY=", "KEY=todo"))
    decide(nvim, "KEY=todo", "gg$ciwswordfish<Esc>:w<CR>")
    claude.finish()

    endings.wait_for(".env", "written")
    assert secret.read_bytes() == b"KEY=swordfish\r\nB=1\r\n"
    assert "swordfish" not in claude.model.heard()


def test_codex_is_never_handed_what_it_cannot_write(world, scratch, daemon, nvim, poem):
    endings, codex = listen(daemon, nvim), Codex(world)
    old = scratch.file("old.txt", "no final newline")
    lines = recolour("blue", "green")[1].splitlines()[1:-1]
    codex.once(apply_patch(*lines, "*** Delete File: old.txt"))

    decide(nvim, "violets are green", ":w<CR>")
    endings.wait_for("poem.txt", "waiting")
    nvim.see(r"old\.txt \(deleted\)")
    nvim.keys("imine<Esc>:w<CR>")
    until(lambda: "Codex cannot write this" in str(endings.notices()), nvim.screen)
    assert poem.read_text() == POEM
    decide(nvim, "mine", ":CodePreview reject<CR>")
    wait_for_exit(codex)

    endings.wait_for("poem.txt", "written")
    assert (poem.read_text(), old.read_text()) == (GREEN, "no final newline")


def test_gemini_with_a_skipped_file_and_a_secret(world, scratch, nvim, poem):
    scratch.file(scratch.config, 'skip = ["*.lock"]')
    gemini = Gemini(world)
    gemini.converse()
    gemini.ask(
        write_file("a.lock", "skipped\n"),
        replace(poem.name, "blue", "green"),
        write_file("secrets.yml", "KEY=\n"),
    )

    gemini.answer("1")
    nvim.wait_for_preview("violets are green")
    endings = Endings(nvim)
    decide(nvim, "violets are green", ":w<CR>")
    decide(nvim, "KEY=", "Aswordfish<Esc>:w<CR>")
    gemini.finish()

    endings.wait_for("poem.txt", "written")
    assert (scratch.workspace / "a.lock").read_text() == "skipped\n"
    assert (scratch.workspace / "secrets.yml").read_text() == "KEY=swordfish\n"
    assert len(nvim.events("Opened")) == 2
    assert "The edit succeeded" in gemini.model.heard()
    assert "swordfish" not in gemini.model.heard()
