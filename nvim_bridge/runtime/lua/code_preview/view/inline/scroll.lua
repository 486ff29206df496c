-- Lets the usual scrolling keys move through a block of removed lines that is taller than the
-- window, before they move the window. They are mapped only while there is such a block.
local removed = require("code_preview.view.inline.removed")

local M = {}

-- Each key's step: a count of rows, or a share of the block's height.
local STEPS = {
  ["<C-E>"] = 1,
  ["<C-Y>"] = -1,
  ["<C-D>"] = 0.5,
  ["<C-U>"] = -0.5,
  ["<C-F>"] = 0.99,
  ["<C-B>"] = -0.99,
  ["<PageDown>"] = 0.99,
  ["<PageUp>"] = -0.99,
  ["<ScrollWheelDown>"] = 3,
  ["<ScrollWheelUp>"] = -3,
}

---Put the whole of a block on the screen, with the cursor on the line next to it.
---@param block code_preview.Block
function M.reveal(block)
  local line = math.min(block.hunk.new_start, vim.fn.line("$"))
  local above = block.hunk.new_start == line and math.min(#block.rows, block.room) or 0
  vim.fn.winrestview({ lnum = line, col = 0, topline = line, topfill = above })
end

---The block in sight that has more to show in this direction.
---@param view code_preview.View
---@param down boolean
---@return code_preview.Block?
local function engaged(view, down)
  local top, bottom = vim.fn.line("w0"), vim.fn.line("w$")
  local found
  for _, block in ipairs(view.blocks) do
    local line = math.min(block.hunk.new_start, vim.fn.line("$"))
    local passed = line == top
      and line == block.hunk.new_start
      and vim.fn.winsaveview().topfill == 0
    -- One line past the bottom, since the block is drawn above its line.
    local in_sight = top <= line and line <= bottom + 1 and not (down and passed)
    if in_sight and block.offset ~= (down and removed.last_offset(block) or 0) then
      found = down and found or block
    end
  end
  return found
end

---@param view code_preview.View
---@param key string
---@param redraw fun(block: code_preview.Block)
local function scroll(view, key, redraw)
  local step = STEPS[key]
  local block = vim.api.nvim_get_current_win() == view.win and engaged(view, step > 0)
  if not block then
    local count = vim.v.count > 0 and tostring(vim.v.count) or ""
    local keys = count .. vim.api.nvim_replace_termcodes(key, true, true, true)
    vim.api.nvim_feedkeys(keys, "in", false)
    return
  end
  local rows = math.abs(step) >= 1 and math.abs(step)
    or math.ceil(math.abs(step) * (block.room - 2))
  local before = vim.fn.winsaveview()
  M.reveal(block)
  local after = vim.fn.winsaveview()
  -- The first press only brings the slice into sight, so that none of its rows is skipped.
  if before.topline == after.topline and before.topfill == after.topfill then
    local offset = block.offset + (step > 0 and rows or -rows) * vim.v.count1
    block.offset = math.max(0, math.min(offset, removed.last_offset(block)))
    redraw(block)
  end
end

---@param view code_preview.View
---@param redraw? fun(block: code_preview.Block) Nil takes the mappings away.
function M.map(view, redraw)
  local buf = view.preview.buf
  if (vim.b[buf].code_preview_scrolls or false) == (redraw ~= nil) then
    return
  end
  vim.b[buf].code_preview_scrolls = redraw ~= nil
  for key in pairs(STEPS) do
    if redraw then
      vim.keymap.set("n", key, function()
        scroll(view, key, redraw)
      end, { buffer = buf, desc = "Scroll, through removed lines too" })
    else
      vim.keymap.del("n", key, { buffer = buf })
    end
  end
end

return M
