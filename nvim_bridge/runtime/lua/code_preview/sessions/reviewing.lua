-- The way from a session's terminal to its previews, and back.
--
-- One key goes from Terminal mode to the preview, which then gets the room that it has when it opens
-- by itself. The others follow, as after any decision. When the last one has closed, the user's keys
-- go to the agent again.
local bulk = require("code_preview.preview.bulk")
local config = require("code_preview.config")
local lookup = require("code_preview.preview.lookup")
local requests = require("code_preview.requests")
local state = require("code_preview.state")
local window = require("code_preview.sessions.window")

local M = {}

local PLUG = "<Plug>(code-preview-review)"

---What the key goes to: a preview or else a request of the session under the cursor, or else the
---oldest preview of all.
---@return code_preview.Preview?
---@return code_preview.ShownRequest?
local function wanted()
  local viewer = state.viewers[vim.api.nvim_get_current_buf()]
  local session = viewer and require("code_preview.sessions.viewers").session(viewer) or {}
  local preview = vim.tbl_filter(function(each)
    return vim.tbl_contains(session.previews or {}, each.id)
  end, lookup.pending())[1]
  local request = vim.tbl_filter(function(each)
    return not preview and each.acts[1] and each.session and each.session == session.name
  end, requests.pending())[1]
  return preview or (not request and lookup.pending()[1] or nil), request
end

---Map the key in a viewer's buffer. While nothing waits, it reaches the program as ever.
---@param buf integer
function M.map(buf)
  local about = "Go to the preview that waits"
  vim.keymap.set({ "n", "t" }, PLUG, function()
    local preview, request = wanted()
    if request then
      requests.open(request.id)
    else
      bulk.go_to(preview)
    end
  end, { buffer = buf, desc = about })
  local key = config.get("agent.review_key")
  if key then
    vim.keymap.set({ "n", "t" }, key, function()
      local preview, request = wanted()
      if not (preview or request) then
        return key
      end
      -- Terminal mode ends at once, so that no key that follows can answer the agent.
      return (vim.fn.mode() == "t" and [[<C-\><C-n>]] or "") .. PLUG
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
