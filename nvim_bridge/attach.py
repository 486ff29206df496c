"""Turns a connection into an Editor, by loading the Lua into that Neovim."""

from pathlib import Path

from nvim_bridge import OLDEST_NEOVIM, RUNTIME
from nvim_bridge.connection import Connection
from protocol.editor import EditorState
from protocol.errors import EditorError

# A Neovim that nobody looks at (a plugin's job, a script) is left untouched. One that is still
# starting is left until it has: plugin managers reset 'runtimepath'.
_BOOTSTRAP = """
local runtime, channel, pidfiles = ...
if vim.v.vim_did_enter == 0 or #vim.api.nvim_list_uis() == 0 then
  local group = vim.api.nvim_create_augroup("code_preview_waiting", {})
  vim.api.nvim_create_autocmd({ "VimEnter", "UIEnter" }, { group = group, callback = function()
    vim.api.nvim_del_augroup_by_id(group)
    if not pcall(vim.rpcnotify, channel, "ready") then return true end -- The daemon has gone.
  end })
  return "waiting"
end
return dofile(runtime .. "/attach.lua")(runtime, channel, pidfiles)
"""


class TakenError(EditorError):
    """The Neovim is attached already: to another daemon, or to this one by another address."""


class TooOldError(EditorError):
    pass


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


async def attach(connection: Connection, pidfiles: Path) -> EditorState | None:
    """Return None if the Neovim is not ready. It sends a notification when that may change."""
    if connection.version < OLDEST_NEOVIM:
        cause = (
            f"Neovim {dotted(connection.version)} is too old to show previews: "
            f"upgrade to {dotted(OLDEST_NEOVIM)} or later"
        )
        await connection.request("nvim_err_writeln", f"code-preview: {cause}")
        raise TooOldError(cause)
    arguments = [str(RUNTIME), connection.channel, str(pidfiles)]
    state = await connection.request("nvim_exec_lua", _BOOTSTRAP, arguments)
    if state == "taken":
        raise TakenError("This Neovim is attached to another code-preview daemon")
    return None if state == "waiting" else EditorState.model_validate(state)
