"""Each real agent in a session: asked from Neovim, killed with all around it, and resumed."""

import json

import psutil
import pytest

from tests.agents.model import LAST_WORDS
from tests.agents.patch_reviews import decide, recolour
from tests.agents.patchers import START_SECONDS
from tests.agents.sessioned import SET_UP
from tests.support.detached import daemon_process, kill
from tests.support.sessions import Named
from tests.support.waiting import until


def run(scratch, *arguments, env=None):
    done = scratch.cli("session", *arguments, env=env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def kill_everything(scratch, session):
    """As a power cut does: the daemon first, so that it sees nothing of the rest."""
    holder = psutil.Process(session.summary()["pid"]).parent()
    family = [holder, *holder.children(recursive=True)]
    kill([daemon_process(scratch), *family])


@pytest.mark.parametrize("agent", SET_UP)
def test_an_agent_is_asked_from_neovim_and_resumes_on_its_conversation(
    world, scratch, nvim, copilot_cache, agent
):
    command, env, model, dialog = SET_UP[agent](world, copilot_cache)
    # The second start reads the code that Node.js compiled for the first.
    env = env | {"NODE_COMPILE_CACHE": str(scratch.tmp / "compiled")}
    session = Named(world, agent)

    def heard():
        return json.dumps(model.conversation)

    def finish(words):
        session.see(words, START_SECONDS)
        session.wait_for(state="idle")

    run(scratch, "start", "--detach", "--name", agent, *command, "the first prompt", env=env)
    finish(LAST_WORDS)
    model.last_words = "Still here."
    nvim.wait_for("(require('code_preview').sessions()[1] or {}).agent")
    scratch.file(".env", "kept from the model")
    nvim.keys("jA @.env<Esc>:2CodePreview ask which colour<CR>u")
    finish("Still here")
    assert "violets are blue" in heard()
    assert "which colour" in heard()
    assert "kept from the model" not in heard()
    # An agent may show an answer before it has stored it. OpenCode's store is a database.
    if not agent.startswith("opencode"):
        until(lambda: any(b"Still here" in f.read_bytes() for f in scratch.home.rglob("*.jsonl")))

    kill_everything(scratch, session)

    assert "resumable" in run(scratch, "list")
    model.last_words, model.conversation = "Back again.", []
    # Gemini CLI loads itself twice, unless it is told not to. The first start has covered that.
    run(scratch, "resume", "--detach", env=env | {"GEMINI_CLI_NO_RELAUNCH": "true"})
    finish("Still here")
    assert model.conversation == []
    pid = session.summary()["pid"]
    nvim.wait_for(f"(require('code_preview').sessions()[1] or {{}}).pid == {pid}")
    nvim.keys(":1,2CodePreview send<CR>")
    until(
        lambda: "added to the prompt" in nvim.messages(), lambda: nvim.messages() + session.tail()
    )
    if agent == "codex":
        # Its hooks are given by options, which must hold beside the person's own and `resume`.
        model.play(recolour("blue", "green"))
    run(scratch, "send", agent, "and now")
    if agent == "codex":
        decide(nvim, "violets are green", ":q<CR>")
    finish("Back again")
    assert heard().count("the first prompt") == 1
    # These two read what is mentioned into the prompt.
    mentioned = "roses are red" if agent in ("claude", "gemini") else "poem.txt:1-2"
    assert mentioned in heard().partition("Still here.")[2]

    if agent == "gemini":
        # It can lose an Enter that comes while it looks for completions.
        run(scratch, "send", "--no-enter", agent, dialog)
        session.see("Manage model")
        session.call("send", text="", enter=True, force=True)
    else:
        run(scratch, "send", agent, dialog)
    session.see(r"(?i)select model|theme +│|→.*scripted")
    nvim.keys(":CodePreview ask not now<CR>")
    until(
        lambda: "so nothing was sent" in nvim.messages(), lambda: nvim.messages() + session.tail()
    )
