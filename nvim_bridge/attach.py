"""Loads the Lua into a Neovim, once that Neovim is fit to be a reviewer."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from nvim_bridge import OLDEST_NEOVIM, RUNTIME, messages
from nvim_bridge.connection import Connection
from protocol.editor import EditorState
from protocol.errors import EditorError

_START = """
local files = vim.fn.map(vim.fn.argv(-1, -1), "fnamemodify(v:val, ':p')")
return { vim.fn.getpid(), files, vim.tbl_contains(vim.v.argv, "--embed"), vim.env.TMPDIR or "/tmp" }
"""
# A Neovim that nobody looks at (a plugin's job, a script) is left untouched. One that is still
# starting is left until it has: plugin managers reset 'runtimepath'. One that was started for a
# message is left for as long as that file is in a window.
_BOOTSTRAP = """
local runtime, channel, pidfiles, message = ...
local function wait_for(events, reason)
  local group = vim.api.nvim_create_augroup("code_preview_waiting_" .. channel, {})
  vim.api.nvim_create_autocmd(events, { group = group, callback = function()
    vim.api.nvim_del_augroup_by_id(group)
    if not pcall(vim.rpcnotify, channel, "ready") then return true end -- The daemon has gone.
  end })
  return reason
end
if #vim.api.nvim_list_uis() == 0 then
  return wait_for({ "VimEnter", "UIEnter" }, "unseen")
elseif vim.v.vim_did_enter == 0 then
  return wait_for({ "VimEnter", "UIEnter" }, "starting")
end
for _, win in ipairs(vim.api.nvim_list_wins()) do
  if vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(win)) == message then
    return wait_for("BufEnter", "message")
  end
end
return dofile(runtime .. "/attach.lua")(runtime, channel, pidfiles)
"""


@dataclass(frozen=True)
class NotYet:
    """The Neovim is no reviewer now. It sends a notification when that may have changed."""

    # What `status` and `doctor` say of it, unless it is too ordinary to mention.
    problem: str | None = None
    # Whether it is about to be ready, and so worth waiting for.
    is_brief: bool = False


_NOT_YET = {
    "starting": NotYet(is_brief=True),
    "unseen": NotYet(),
    "message": NotYet("It was started as $EDITOR, for a message or a prompt"),
    "closing": NotYet(is_brief=True),
}


class TakenError(EditorError):
    """The Neovim is attached already: to another daemon, or to this one by another address."""


class TooOldError(EditorError):
    """The Neovim lacks what the Lua needs. Its user has been told."""


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


async def attach(connection: Connection, pidfiles: Path) -> EditorState | NotYet:
    if connection.version < OLDEST_NEOVIM:
        cause = (
            f"Neovim {dotted(connection.version)} is too old to show previews: "
            f"upgrade to {dotted(OLDEST_NEOVIM)} or later"
        )
        await connection.request("nvim_err_writeln", f"code-preview: {cause}")
        raise TooOldError(cause)
    start = messages.Start(*await connection.request("nvim_exec_lua", _START, []))
    message = await asyncio.to_thread(messages.message_file, start)
    arguments = [str(RUNTIME), connection.channel, str(pidfiles), message]
    answer = await connection.request("nvim_exec_lua", _BOOTSTRAP, arguments)
    if answer == "taken":
        raise TakenError("This Neovim is attached to another code-preview daemon")
    return _NOT_YET[answer] if isinstance(answer, str) else EditorState.model_validate(answer)
