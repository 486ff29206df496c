"""The tools that open and close previews."""

import asyncio
from functools import partial

from protocol import tools as models
from protocol.errors import AbortedError
from protocol.mcp import ToolResult
from server.agents.claude.ide.agent import Agent
from server.agents.claude.ide.tools import tools
from server.review.files import read_original
from server.review.preview import Aborted, Accepted, Outcome, Preview, Rejected, Withdrawn
from server.system.rpc import Later

_HOOK_SECONDS = 2.0


def _settle(answer: asyncio.Future[Outcome], outcome: Outcome) -> None:
    # A disconnect cancels the wait before it withdraws the preview.
    if not answer.cancelled():
        answer.set_result(outcome)


async def _result(agent: Agent, answer: asyncio.Future[Outcome], tab_name: str) -> ToolResult:
    match await answer:
        case Accepted(text):
            return ToolResult.of(models.FILE_SAVED, text)
        case Aborted(cause):
            raise AbortedError(cause)
        case Rejected(told_by_hook=True):
            # Claude Code drops the hook's reason if this answer reaches it first.
            await agent.wait_for_close(tab_name, _HOOK_SECONDS)
    return ToolResult.of(models.DIFF_REJECTED, tab_name)


@tools.add("openDiff", models.OpenDiff)
async def _open_diff(agent: Agent, call: models.OpenDiff) -> Later:
    folder = agent.caller.folder
    original = await asyncio.to_thread(read_original, call.new_file_path, folder)
    if agent.policy.current().skips(original.path, folder):
        raise AbortedError(f"{original.path} is in config.toml's skip; answer in the agent itself")
    source = None
    if call.old_file_path != call.new_file_path:
        source = await asyncio.to_thread(read_original, call.old_file_path, folder)
    answer: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
    preview = Preview(
        agent.caller,
        call.tab_name,
        original,
        call.new_file_contents,
        partial(_settle, answer),
        source if source and source.path != original.path else None,
    )
    preview = agent.twins.open_for_diff(preview)
    # Neither holds the preview, so its text is freed even if the reply cannot be sent.
    return Later(
        wait=partial(_result, agent, answer, call.tab_name),
        cancel=partial(agent.registry.end_by_id, preview.id, Withdrawn()),
    )


@tools.add("close_tab", models.CloseTab)
async def _close_tab(agent: Agent, call: models.CloseTab) -> ToolResult:
    agent.registry.withdraw(agent.caller, call.tab_name)
    agent.closed(call.tab_name)
    return ToolResult.of(models.TAB_CLOSED)


@tools.add("closeAllDiffTabs", models.CloseAllDiffTabs)
async def _close_all(agent: Agent, _: models.CloseAllDiffTabs) -> ToolResult:
    return ToolResult.of(f"CLOSED_{agent.registry.withdraw_all(agent.caller)}_DIFF_TABS")
