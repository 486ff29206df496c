-- The window in which the user left a preview for another buffer, by a jump or a bufferline.
--
-- When they come back, the review goes on in that window. So it keeps its jumplist, and closes with
-- the preview as if they had never left. If they do not come back, it is theirs.
local editor = require("code_preview.editor")
local state = require("code_preview.state")

local M = {}

---@class (exact) code_preview.LeftWindow
---@field win integer
---@field preview code_preview.Diff
---@field before code_preview.Arrangement
---@field neighbours integer How many windows its tab had then.

---@param win integer
---@return integer
local function neighbours(win)
  return #editor.split_windows(vim.api.nvim_win_get_tabpage(win))
end

---@param view code_preview.View It has closed, all but the window that shows another buffer.
function M.remember(view)
  for _, win in ipairs({ view.win, view.old_win }) do
    if vim.api.nvim_win_is_valid(win) then
      state.left_window = {
        win = win,
        preview = view.preview,
        before = view.before,
        neighbours = neighbours(win),
      }
    end
  end
end

---Whether the user has made the window their own: they have split it or closed the windows that they
---came from, or its buffer has changes that hiding it would discard.
---@param left code_preview.LeftWindow
---@return boolean
local function is_theirs(left)
  local options = vim.bo[vim.api.nvim_win_get_buf(left.win)]
  return left.preview.ending ~= nil
    or neighbours(left.win) > left.neighbours
    or not vim.api.nvim_win_is_valid(left.before.win)
    or (options.modified and options.bufhidden ~= "")
end

---Take the window back and show a proposal in it, if it is still to be had.
---@param buf integer
---@return code_preview.LeftWindow?
function M.take(buf)
  local left = state.left_window
  state.left_window = nil
  if left and editor.shows(left.win, buf) then
    return left
  elseif left and vim.api.nvim_win_is_valid(left.win) and not is_theirs(left) then
    editor.set_local(left.win, { winfixbuf = false })
    vim.fn.win_execute(left.win, "keepjumps hide buffer " .. buf)
    return left
  end
end

return M
