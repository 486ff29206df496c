"""The decision as the registry gets it, so the bridge runs in this process."""

import asyncio

import pytest

from server.agents import INTEGRATIONS
from server.changesets.changesets import Changesets
from server.endpoints.descent import AgentProcesses
from server.endpoints.workspaces import Workspaces
from server.gate.conversations import Conversations
from server.gate.policy import Policy
from server.gate.rests import Rests
from server.notifications.waits import Waits
from server.review.changes import Changes
from server.review.files import read_original
from server.review.preview import Caller, Comment, Preview
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.reviewers.decisions import Decisions
from server.reviewers.neovim.reviewer import NeovimReviewer
from server.reviewers.services import Services
from server.sessions.roster import Sessions
from server.turns.archive import Archive
from server.turns.recording.recorder import Recorder
from tests.support.review import NEW, OLD, every_layout, settings


@pytest.fixture
async def decide(world, scratch, layout, monkeypatch):
    for name in ("XDG_RUNTIME_DIR", "TMPDIR", "XDG_STATE_HOME"):
        monkeypatch.setenv(name, scratch.env[name])
    monkeypatch.setattr("tempfile.tempdir", None)
    registry, reviewers, policy = Registry(), Reviewers(), Policy()
    archive = Archive(scratch.folder("turns"), policy)
    recorder = Recorder(archive)
    turns = Changesets(archive, recorder, reviewers.editors.unsaved)
    agents = AgentProcesses(INTEGRATIONS, list)
    rests = Rests(Conversations(policy, Changes(), reviewers), recorder)
    services = Services(
        registry,
        reviewers,
        Decisions(registry, reviewers, rests),
        policy,
        Changes(),
        Sessions(),
        Workspaces(),
        turns,
        recorder,
        agents,
        rests,
        Waits(registry, Sessions(), reviewers, archive.places),
    )
    reviewers.add(reviewer := NeovimReviewer(services))
    registry.on_open.append(reviewers.opened)
    registry.on_end.append(reviewers.closed)
    nvim = await asyncio.to_thread(world.neovim, init=settings(layout=layout))
    original = read_original(str(scratch.file("app.py", OLD)), None)

    def type_in(keys, shown, ending):
        nvim.wait_for_preview("welcome")
        nvim.keys(keys)
        nvim.see(shown)
        nvim.keys(ending)

    async def decide(*steps):
        answer = asyncio.get_running_loop().create_future()
        registry.open(Preview(Caller(), "tab", original, NEW, answer.set_result))
        await asyncio.to_thread(type_in, *steps)
        return await answer

    decide.nvim, decide.registry, decide.reviewers = nvim, registry, reviewers
    running = asyncio.create_task(reviewer.run())
    yield decide
    running.cancel()
    await asyncio.wait([running])


@every_layout
async def test_a_rejection_carries_its_reason_and_comments(decide, scratch):
    keys = "gCbe polite<CR>5GVjgCkeep this<CR>"
    decision = await decide(keys, "(?s)▌ be polite.*▌ 5-6: keep", ":CodePreview reject no | %<CR>")
    path = scratch.workspace / "app.py"
    assert decision.reason == "no | %"
    assert decision.comments == (
        Comment(path, 2, 2, "be polite", "    return 'welcome ' + name"),
        Comment(path, 5, 6, "keep this", "def leave():\n    return 'bye'"),
    )


async def test_comments_follow_corrections_and_can_be_removed(decide):
    keys = "gCfirst<CR>G:CodePreview comment last<CR>2GgC<C-u><CR>ggO# top<Esc>"
    decision = await decide(keys, r"(?s)# top.*▌ last", ":w<CR>")
    assert decision.text == "# top\n" + NEW
    assert [(each.line, each.text) for each in decision.comments] == [(7, "last")]


async def test_the_person_is_looking_only_while_the_preview_is_in_view_and_focus(decide, scratch):
    nvim = decide.nvim
    original = read_original(str(scratch.workspace / "app.py"), None)
    decide.registry.open(preview := Preview(Caller(), "tab", original, NEW, lambda _: None))
    await asyncio.to_thread(nvim.wait_for_preview, "welcome")
    for command, is_looking in [
        ("", True),
        ("doautocmd FocusLost", False),
        ("doautocmd FocusGained", True),
        ("tabnew", False),
    ]:
        await asyncio.to_thread(nvim.command, command)
        assert await decide.reviewers.is_looking(preview) == is_looking, command
