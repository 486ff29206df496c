"""The demo with no terminal: it attaches a UI of its own, types the keys and prints the screens."""

import asyncio
import itertools
from collections.abc import Callable
from typing import Any

from nvim_bridge.connection import Connection
from protocol.errors import CallError
from server.agents.claude.ide.client import IdeClient
from server.demo import agent
from server.demo.sample import FILES, PROPOSALS, Proposal
from server.demo.stage import Stage, until

_COLUMNS, _ROWS = 90, 22
_SCREEN = """
vim.cmd.redraw()
local rows = {}
for row = 1, vim.o.lines do
  local cells = {}
  for column = 1, vim.o.columns do
    cells[column] = vim.fn.screenstring(row, column)
  end
  rows[row] = table.concat(cells)
end
return rows
"""
# The text of the current window, if it holds a proposal that can be decided and no key is waiting.
_PROPOSAL = """
local is_ready = vim.wo.winbar:find(":w accept", 1, true)
if is_ready and vim.fn.mode(1) == "n" and vim.fn.getchar(1) == 0 then
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\\n") .. "\\n"
end
"""
_TIDY = "return vim.b.code_preview == nil and #vim.api.nvim_list_wins() == 1"


async def play(stage: Stage, say: Callable[[str], None]) -> None:
    say("There is no terminal, so the demo reviews the proposals itself, in a real Neovim.")
    daemon = await stage.start_daemon()
    neovim = await stage.start_neovim(on_terminal=False)
    await neovim.request("nvim_ui_attach", _COLUMNS, _ROWS, {"ext_linegrid": True})
    for number, proposal in enumerate(PROPOSALS, 1):
        say("")
        say(f"{number}/{len(PROPOSALS)}  The agent wants to {proposal.intent}. {proposal.advice}.")
        accepted = await _review(stage, daemon, neovim, proposal, say)
        for line in agent.report(proposal, accepted):
            say(line)
        _check(stage, proposal, accepted)
        await until(lambda: _lua(neovim, _TIDY), "the preview to close")
    say("")
    say(f"All {len(PROPOSALS)} answers are as expected, and so are the files on disk.")


async def _review(
    stage: Stage,
    daemon: IdeClient,
    neovim: Connection,
    proposal: Proposal,
    say: Callable[[str], None],
) -> str | None:
    answer = asyncio.create_task(agent.propose(daemon, stage.project, proposal))

    async def shows(text: str | None) -> bool:
        if answer.done():
            # This raises the daemon's error, if that is what came.
            answer.result()
            raise CallError(f"The proposal for {proposal.name} was answered before a decision")
        return bool(await _lua(neovim, _PROPOSAL) == text)

    async def answered() -> bool:
        return answer.done()

    try:
        await until(lambda: shows(proposal.text), f"the preview of {proposal.name}")
        await _print_screen(neovim, say)
        if proposal.correction:
            await _type(neovim, proposal.correction, say)
            await until(lambda: shows(proposal.expected), "the correction")
            await _print_screen(neovim, say)
        await _type(neovim, proposal.decision, say)
        await until(answered, f"the answer about {proposal.name}")
        return answer.result()
    finally:
        answer.cancel()


def _check(stage: Stage, proposal: Proposal, accepted: str | None) -> None:
    path = stage.project / proposal.name
    on_disk = path.read_bytes().decode() if path.exists() else None
    if accepted != proposal.expected or on_disk != (accepted or FILES.get(proposal.name)):
        raise CallError(f"The answer about {proposal.name} is not the one that was typed")


async def _lua(neovim: Connection, code: str) -> Any:
    return await neovim.request("nvim_exec_lua", code, [])


async def _type(neovim: Connection, keys: str, say: Callable[[str], None]) -> None:
    say(f"Typing {keys}")
    await neovim.request("nvim_input", keys)


async def _print_screen(neovim: Connection, say: Callable[[str], None]) -> None:
    rows = await until(lambda: _lua(neovim, _SCREEN), "the screen")
    say(f"┌{'─' * _COLUMNS}┐")
    # The filler below the text is cut down to one row.
    for row, same in itertools.groupby(rows):
        for _ in [row] if row.strip() == "~" else same:
            say(f"│{row}│")
    say(f"└{'─' * _COLUMNS}┘")
