-- Finds out what the user, or a change of the screen's size, has done to a preview's windows.
local buffers = require("code_preview.preview.buffers")
local editor = require("code_preview.editor")
local has_cursor = require("code_preview.view").has_cursor
local placement = require("code_preview.view.placement")

local M = {}

---Note whether the user is in the preview. If not, note the window to take them back to.
---@param view code_preview.View
function M.note_cursor(view)
  local current, tab = vim.api.nvim_get_current_win(), vim.api.nvim_get_current_tabpage()
  local in_warnings = view.warnings_window ~= nil and view.warnings_window.win == current
  view.inside = has_cursor(view) or in_warnings or (view.inside and editor.is_float(current))
  if not view.inside and tab ~= view.own_tab and not editor.is_float(current) then
    view.before.win = current
    if view.own_tab and tab == view.before.tab then
      -- They are back at work in their own tab, and how it stands now is their doing.
      view.before.shape = nil
    end
  end
end

---Whether a smaller screen has left the preview no room where it is, so that it must be placed anew.
---@param view code_preview.View
---@return boolean
local function is_squeezed(view)
  local can_move = not (view.own_tab or view.preview.ending or view.preview.sent)
    and (not view.inside or (has_cursor(view) and vim.fn.mode() == "n"))
  return can_move and view.screen ~= placement.screen_size() and placement.is_cramped(view.win)
end

---What has become of the windows since the last look.
---@param view code_preview.View
---@return "intact"|"closed"|"left"|"stale"
function M.of(view)
  local preview = view.preview
  if not buffers.is_loaded(preview.buf) then
    return "closed"
  elseif not editor.shows(view.win, preview.buf) then
    if vim.api.nvim_win_is_valid(view.win) then
      return "left"
    end
    -- They may have split the window, and closed the first half.
    view.stale = true
    return vim.fn.win_findbuf(preview.buf)[1] and "stale" or "closed"
  elseif view.old_win and not editor.shows(view.old_win, preview.old_buf) then
    return vim.api.nvim_win_is_valid(view.old_win) and "left" or "closed"
  end
  M.note_cursor(view)
  if placement.is_in_the_way(view.win) then
    view.inside = false
    return "stale"
  end
  return (view.stale or is_squeezed(view)) and "stale" or "intact"
end

return M
