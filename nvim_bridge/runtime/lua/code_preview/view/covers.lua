-- Removes what other plugins lay over a preview's text: closed folds that hold a change, and
-- virtual text that is drawn on top of the real text, as a Markdown renderer's is.
--
-- Only the lines on the screen are looked at, after each redraw. A pass of the scheduler does the
-- removing, so the labels of a plugin that is waiting for a key stay.
local editor = require("code_preview.editor")
local hunks = require("code_preview.preview.hunks")

local M = {}

-- Whether the last look found any. Without this, each pass would look, the one that opens a view too.
local were_found = false

---@param preview code_preview.Diff
---@param first integer
---@param last integer
---@return boolean
local function has_change(preview, first, last)
  local count = vim.api.nvim_buf_line_count(preview.buf)
  for _, hunk in ipairs(preview.hunks or {}) do
    local from = hunks.span(hunk, "new", count)
    if from <= last and first < from + math.max(hunk.new_count, 1) then
      return true
    end
  end
  return false
end

---Whether an extmark of the current buffer is drawn over text. An indent guide covers only blanks.
---@param row integer
---@param column integer
---@param details table
---@return boolean
local function covers_text(row, column, details)
  local at_column = details.virt_text_win_col
  local at_right = details.virt_text_pos == "right_align"
  if not (details.virt_text and (at_column or at_right or details.virt_text_pos == "overlay")) then
    return false
  end
  local width = 0
  for _, chunk in ipairs(details.virt_text) do
    width = width + vim.api.nvim_strwidth(chunk[1])
  end
  local line = vim.fn.getline(row + 1)
  local info = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  if at_right then
    return vim.fn.strdisplaywidth(line) + width > info.width - info.textoff
  end
  local before = at_column or vim.fn.strdisplaywidth(line:sub(1, column))
  local covered = ("\\%%>%dv\\%%<%dv\\S"):format(
    math.max(before, 0),
    math.max(before + width + 1, 1)
  )
  return vim.fn.match(line, covered) ~= -1
end

---@param line integer In the current window.
---@param removals fun()[] Gets a function that removes each overlay.
local function find_overlays(line, removals)
  local buf = vim.api.nvim_get_current_buf()
  local from, to = { line - 1, 0 }, { line - 1, -1 }
  for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(buf, -1, from, to, { details = true })) do
    local id, row, column, details = unpack(mark)
    if covers_text(row, column, details) then
      table.insert(removals, function()
        vim.api.nvim_buf_del_extmark(buf, details.ns_id, id)
      end)
    end
  end
end

---@param view code_preview.View
---@param removals fun()[] Gets a function that removes each cover in the current window.
local function find_here(view, removals)
  local win = vim.api.nvim_get_current_win()
  local line, bottom = vim.fn.line("w0"), vim.fn.line("w$")
  while line <= bottom do
    local fold_end = vim.fn.foldclosedend(line)
    if fold_end == -1 then
      find_overlays(line, removals)
    elseif not view.old_win and has_change(view.preview, line, fold_end) then
      -- Side by side, the folds are the diff's own and hold no change.
      local command = ("%d,%dfoldopen!"):format(line, fold_end)
      table.insert(removals, function()
        vim.fn.win_execute(win, command)
      end)
    end
    line = math.max(line, fold_end) + 1
  end
end

---Find the covers. While the user types there are none, since a completion is drawn as one.
---@param view code_preview.View
---@return fun()[] removals
local function find(view)
  local removals = {}
  local preview = view.preview
  for win, buf in pairs({ [view.win] = preview.buf, [view.old_win or 0] = preview.old_buf }) do
    local is_typing = win == vim.api.nvim_get_current_win() and vim.fn.mode() ~= "n"
    if win ~= 0 and editor.shows(win, buf) and not is_typing then
      vim.api.nvim_win_call(win, function()
        find_here(view, removals)
      end)
    end
  end
  return removals
end

---@param view code_preview.View
---@return boolean found
function M.look(view)
  were_found = find(view)[1] ~= nil
  return were_found
end

---@param view code_preview.View
function M.remove(view)
  for _, remove in ipairs(were_found and find(view) or {}) do
    remove()
  end
end

return M
