-- Which removed lines are on the screen. They are virtual lines, of which Neovim tells nothing.
local removed = require("code_preview.view.inline.removed")

local M = {}

---@param view code_preview.View
---@param line integer Of the old text.
---@return code_preview.Block? block Nil if that line is not removed.
function M.block_with(view, line)
  for _, block in ipairs(view.blocks) do
    if block.hunk.old_start <= line and line < block.hunk.old_start + block.hunk.old_count then
      return block
    end
  end
end

---The first and the last of a block's rows that an old line takes.
---@param block code_preview.Block
---@param line integer
---@return integer first
---@return integer last
function M.rows_of(block, line)
  local index = line - block.hunk.old_start + 1
  local first = index
  while block.rows[first][1] < index do
    first = first + 1
  end
  local last = first
  while block.rows[last + 1] and block.rows[last + 1][1] == index do
    last = last + 1
  end
  return first, last
end

---Whether all that is drawn of a block is in the current window.
---@param block code_preview.Block
---@return boolean
local function is_in_window(block)
  local height = math.min(#block.rows, block.room)
  local line = block.hunk.new_start
  local last = vim.fn.line("$")
  if line > last then
    local info = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
    local row = vim.fn.screenpos(0, last, math.max(#vim.fn.getline(last), 1)).row
    return row > 0 and row + height < info.winrow + info.winbar + info.height
  elseif line == vim.fn.line("w0") then
    return vim.fn.winsaveview().topfill >= height
  end
  return vim.fn.line("w0") < line and line <= vim.fn.line("w$")
end

---@param view code_preview.View
---@param line integer Of the old text.
---@return boolean
function M.shows_old_line(view, line)
  local block = M.block_with(view, line)
  if not block then
    return true
  end
  local first, last = M.rows_of(block, line)
  local below = removed.last_offset(block) - block.offset
  return first > block.offset
    and last <= #block.rows - below
    and vim.api.nvim_win_call(view.win, function()
      return is_in_window(block)
    end)
end

return M
