"""The tools with which Claude Code opens and closes a diff. Each passes its call to the gate."""

import asyncio
from functools import partial

from protocol import tools as models
from protocol.errors import AbortedError
from protocol.mcp import ToolResult
from server.agents.claude.ide.agent import Agent
from server.agents.claude.ide.tools import tools
from server.gate.call import DiffCall
from server.review.preview import Aborted, Accepted, Outcome, Rejected
from server.system.rpc import Later

# How long a rejection waits for the hook that carries its reason to be heard.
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
    answer: asyncio.Future[Outcome] = asyncio.get_running_loop().create_future()
    withdraw = await agent.gatekeeper.diffs.open(
        DiffCall(
            agent.caller,
            call.tab_name,
            call.new_file_path,
            call.new_file_contents,
            partial(_settle, answer),
            source_name=call.old_file_path if call.old_file_path != call.new_file_path else None,
        )
    )
    return Later(wait=partial(_result, agent, answer, call.tab_name), cancel=withdraw)


@tools.add("close_tab", models.CloseTab)
async def _close_tab(agent: Agent, call: models.CloseTab) -> ToolResult:
    agent.gatekeeper.diffs.close(agent.caller, call.tab_name)
    agent.closed(call.tab_name)
    return ToolResult.of(models.TAB_CLOSED)


@tools.add("closeAllDiffTabs", models.CloseAllDiffTabs)
async def _close_all(agent: Agent, _: models.CloseAllDiffTabs) -> ToolResult:
    return ToolResult.of(f"CLOSED_{agent.gatekeeper.diffs.close_all(agent.caller)}_DIFF_TABS")
