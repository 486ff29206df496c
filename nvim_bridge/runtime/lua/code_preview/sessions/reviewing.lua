-- The way from a session's terminal to its previews, and back.
--
-- One key goes from Terminal mode to the preview, which then gets the room that it has when it opens
-- by itself. The others follow, as after any decision. When the last one has closed, the user's keys
-- go to the agent again.
local bulk = require("code_preview.preview.bulk")
local config = require("code_preview.config")
local lookup = require("code_preview.preview.lookup")
local state = require("code_preview.state")
local window = require("code_preview.sessions.window")

local M = {}

local PLUG = "<Plug>(code-preview-review)"

---The oldest preview of the session under the cursor, or else the oldest of all.
---@return code_preview.Preview?
local function wanted()
  local viewer = state.viewers[vim.api.nvim_get_current_buf()]
  local session = viewer and require("code_preview.sessions.viewers").session(viewer)
  return vim.tbl_filter(function(preview)
    return vim.tbl_contains(session and session.previews or {}, preview.id)
  end, lookup.pending())[1] or lookup.pending()[1]
end

---Map the key in a viewer's buffer. While no preview waits, it reaches the program as ever.
---@param buf integer
function M.map(buf)
  local about = "Go to the preview that waits"
  vim.keymap.set({ "n", "t" }, PLUG, function()
    bulk.go_to(wanted())
  end, { buffer = buf, desc = about })
  local key = config.get("agent.review_key")
  if key then
    vim.keymap.set({ "n", "t" }, key, function()
      -- Terminal mode ends at once, so that no key that follows can answer the agent.
      return not wanted() and key or (vim.fn.mode() == "t" and [[<C-\><C-n>]] or "") .. PLUG
    end, { buffer = buf, expr = true, nowait = true, desc = about })
  end
end

---Go back to Terminal mode if a review has left the cursor in the terminal that it began from, or in
---a session's. Someone who had scrolled back there is left to read on.
---@param began_in? integer The window in which the user was in Terminal mode.
function M.return_to_terminal(began_in)
  local win = vim.api.nvim_get_current_win()
  local viewer = state.viewers[vim.api.nvim_get_current_buf()]
  local is_live = viewer and not viewer.is_over and not window.place(win)
  if (is_live or win == began_in) and vim.api.nvim_get_mode().mode == "nt" then
    vim.cmd.startinsert()
  end
end

return M
