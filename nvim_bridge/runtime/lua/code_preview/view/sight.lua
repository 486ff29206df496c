-- Which lines of a diff are on the screen, and how to bring the others there.
--
-- A line of the new text is in sight like any buffer's line. The renderer answers for the old text,
-- which is in a window of its own or drawn as virtual lines.
local kinds = require("code_preview.preview.kinds")

local M = {}

---@param win integer
---@param line integer
---@return boolean
function M.shows_line(win, line)
  return vim.api.nvim_win_call(win, function()
    local is_within = vim.fn.line("w0") <= line and line <= vim.fn.line("w$")
    return is_within and vim.fn.foldclosed(line) == -1
  end)
end

---Put the cursor on a line, and scroll it near the top if the lines up to `last` do not fit otherwise.
---@param view code_preview.View
---@param win integer One of its windows.
---@param line integer
---@param last integer
function M.reveal_lines(view, win, line, last)
  local current = vim.api.nvim_get_current_win()
  if current == view.win or current == view.old_win then
    -- Side by side, Neovim would scroll both back to the cursor in the other window.
    vim.api.nvim_set_current_win(win)
  end
  vim.api.nvim_win_call(win, function()
    vim.fn.cursor(line, 1)
    vim.cmd("normal! ^zvzz")
    if vim.fn.line("w$") < last then
      vim.cmd("normal! zt")
    end
  end)
end

---The lines that have a mark of the person's work, which no fold may hide.
---@param diff code_preview.Diff
---@return integer[]
function M.worked_lines(diff)
  local dropped_at = kinds.of(diff).dropped_at
  local lines = dropped_at and dropped_at(diff) or {}
  for _, comment in ipairs(diff.comments) do
    table.insert(lines, math.min(comment.line, vim.api.nvim_buf_line_count(diff.buf)))
  end
  return lines
end

return M
