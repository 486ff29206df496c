"""The demo on a terminal: the user reviews, and a buffer beside them tells what the agent got."""

import asyncio
from collections.abc import Callable

from nvim_bridge.connection import Connection, DisconnectedError
from server.agents.claude.ide.client import IdeClient
from server.demo import agent
from server.demo.sample import PROPOSALS
from server.demo.stage import Stage, until

_READING_SECONDS, _THINKING_SECONDS = 4.0, 1.5
_WELCOME = (
    f"A scripted agent is about to propose {len(PROPOSALS)} edits to a sample project.",
    "Each opens here as a diff, which you can edit. :w accepts it, :q rejects it.",
    "This is a plain `nvim --clean` in a scratch folder. :qa leaves at any time.",
    "",
)
_FAREWELL = "For the real thing, start nvim and `code-preview run claude` in your project."
# The advice goes in the status line, which stays in sight when a preview opens in a new tab.
_SET_UP = """
if vim.v.vim_did_enter == 0 then return nil end
vim.cmd("enew")
vim.bo.buftype, vim.bo.bufhidden, vim.bo.swapfile = "nofile", "hide", false
vim.api.nvim_buf_set_name(0, "demo")
vim.g.demo_advice = ""
vim.o.laststatus, vim.o.statusline = 3, " %{g:demo_advice}%<"
return vim.api.nvim_get_current_buf()
"""
_TELL = """
local buffer, lines, advice = ...
if vim.api.nvim_buf_is_loaded(buffer) then
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
end
vim.g.demo_advice = advice
vim.cmd("redrawstatus!")
"""


async def play(stage: Stage, say: Callable[[str], None]) -> None:
    daemon = await stage.start_daemon()
    neovim = await stage.start_neovim(on_terminal=True)
    answers: list[str] = []
    script = asyncio.create_task(_propose_all(stage, daemon, neovim, answers))
    left = asyncio.create_task(stage.neovim_exited())
    try:
        await asyncio.wait([script, left], return_when=asyncio.FIRST_COMPLETED)
        # A lost connection means only that the user has left before the end.
        if script.done() and not isinstance(script.exception(), DisconnectedError):
            script.result()
        await left
    finally:
        script.cancel()
        left.cancel()
    for line in [*(answers or ["You left before the first decision."]), _FAREWELL]:
        say(line)


async def _propose_all(
    stage: Stage, daemon: IdeClient, neovim: Connection, answers: list[str]
) -> None:
    buffer = await until(lambda: neovim.request("nvim_exec_lua", _SET_UP, []), "Neovim to start")

    async def tell(advice: str, *last: str) -> None:
        await neovim.request("nvim_exec_lua", _TELL, [buffer, [*_WELCOME, *answers, *last], advice])

    for number, proposal in enumerate(PROPOSALS, 1):
        count = f"{number}/{len(PROPOSALS)}"
        await tell(f"{count}  The agent wants to {proposal.intent}...")
        await asyncio.sleep(_THINKING_SECONDS if answers else _READING_SECONDS)
        await tell(f"{count}  {proposal.advice} with {proposal.decision.removesuffix('<CR>')}")
        answers += agent.report(proposal, await agent.propose(daemon, stage.project, proposal))
    await tell("That was the last one. :qa leaves the demo.", "", _FAREWELL)
