-- The window options that a review depends on, which no plugin may change while it lasts.
--
-- Plugins set 'winbar', 'conceallevel' and the like in any window, from timers and autocommands.
-- OptionSet does not fire for all of those, so the options are compared before each redraw instead,
-- and put back before the screen can show the difference.
local editor = require("code_preview.editor")

local M = {}

---@class (exact) code_preview.Pinned
---@field buf integer The options hold only while the window shows this buffer.
---@field options table<string, any>

---@param win integer
---@param options table<string, any>
local function set_those_that_differ(win, options)
  for name, value in pairs(options) do
    if vim.api.nvim_get_option_value(name, { win = win, scope = "local" }) ~= value then
      editor.quietly(function()
        vim.api.nvim_set_option_value(name, value, { win = win, scope = "local" })
      end)
    end
  end
end

---Set window options, and keep them so until the view closes.
---@param view code_preview.View
---@param win integer
---@param options table<string, any>
function M.set(view, win, options)
  local before = view.pinned[win]
  view.pinned[win] = {
    buf = vim.api.nvim_win_get_buf(win),
    options = vim.tbl_extend("force", before and before.options or {}, options),
  }
  set_those_that_differ(win, options)
end

---@param view code_preview.View
function M.restore(view)
  for win, pinned in pairs(view.pinned) do
    if editor.shows(win, pinned.buf) then
      set_those_that_differ(win, pinned.options)
    end
  end
end

return M
