-- Leads through the current window's text without skipping any. CTRL-F would not do, since it jumps
-- over the rest of a line that is taller than the window.
local M = {}

---Whether the last character of this line is in sight.
---@param line integer
---@return boolean
function M.shows_end_of(line)
  if vim.fn.line(".") == line and vim.fn.charcol(".") >= vim.fn.charcol("$") - 1 then
    return true
  end
  local row = vim.fn.screenpos(0, line, math.max(1, #vim.fn.getline(line))).row
  return row > 0 and row <= vim.fn.win_screenpos(0)[1] + vim.fn.winheight(0)
end

---Bring the first text below the window into sight.
function M.next_part()
  local line = vim.fn.line(".")
  if M.shows_end_of(line) then
    vim.cmd(("normal! %dGzt"):format(math.max(line, vim.fn.line("w$")) + 1))
    return
  end
  -- Neovim may centre the cursor, so it goes only half a window past the bottom.
  local height = vim.fn.winheight(0)
  local column = vim.fn.col(".")
  vim.cmd(("normal! %dgj"):format(math.max(1, height - vim.fn.winline() + math.floor(height / 2))))
  if vim.fn.line(".") ~= line or vim.fn.col(".") == column then
    vim.cmd(("normal! %dG$"):format(line))
  end
end

return M
