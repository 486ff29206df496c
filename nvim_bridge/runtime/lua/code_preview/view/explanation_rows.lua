-- The rows above the first hunk: one for the prompt, and one for what the model said.
local buffers = require("code_preview.preview.buffers")
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")

local M = {}

local namespace = vim.api.nvim_create_namespace("code_preview.explanation_rows")

---Cut a text that is too wide, and name the key that shows all of it.
---@param text string
---@param width integer
---@return string
local function fitted(text, width)
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  local key = config.get("keys.why")
  local sign = key and ("… (%s)"):format(key) or "…"
  text = vim.fn.strcharpart(text, 0, width)
  while text ~= "" and vim.api.nvim_strwidth(text .. sign) > width do
    text = vim.fn.strcharpart(text, 0, vim.fn.strchars(text) - 1)
  end
  return text .. sign
end

---The rows as virtual lines, which start at the window's left edge.
---@param view code_preview.View
---@return string[][][]
function M.of(view)
  local width = vim.api.nvim_win_get_width(view.win)
  return vim.tbl_map(function(passage)
    local label = (" %s: "):format(passage.label)
    local text = fitted(notices.printable(passage.brief), width - #label)
    return { { label, "CodePreviewAgent" }, { text, "CodePreviewHint" } }
  end, view.preview.explanation)
end

---@param buf integer
---@param line integer With 0, the rows go above the first line.
---@param rows string[][][]
local function draw_under(buf, line, rows)
  vim.api.nvim_buf_set_extmark(buf, namespace, math.max(line - 1, 0), 0, {
    virt_lines = rows,
    virt_lines_above = line == 0,
    virt_lines_leftcol = true,
    right_gravity = false,
    strict = false,
  })
end

---The lines of the original and of the proposal under which the rows go: those before the hunk.
---Diff mode cannot keep rows above line 1 level, so there they are the first two that are level.
---@param hunk code_preview.Hunk
---@return integer, integer
local function level_lines(hunk)
  if hunk.new_start > 1 then
    return hunk.old_start - 1, hunk.new_start - 1
  elseif hunk.old_count > 0 and hunk.new_count > 0 then
    return 1, 1
  end
  return hunk.old_count + 1, hunk.new_count + 1
end

---With one side empty there is nothing to keep level, and the rows go at the very top.
---@param view code_preview.View
---@param rows string[][][]
local function draw_on_top(view, rows)
  draw_under(view.preview.buf, 0, rows)
  vim.api.nvim_win_call(view.win, function()
    -- Neovim shows what is above the first line only when told to.
    if vim.fn.line("w0") == 1 then
      local spare = vim.fn.winheight(0) - vim.fn.winline() + vim.fn.winsaveview().topfill
      vim.fn.winrestview({ topfill = math.min(vim.fn.diff_filler(1) + #rows, spare) })
    end
  end)
end

---@param preview code_preview.Diff
function M.clear(preview)
  for _, buf in pairs({ preview.buf, preview.old_buf }) do
    if buffers.is_loaded(buf) then
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    end
  end
end

---Draw the rows in the proposal, and as many empty ones in the original to keep the two level.
---@param view code_preview.View
function M.draw_side_by_side(view)
  local preview = view.preview
  local first = preview.explanation[1] and buffers.hunks(preview)[1]
  M.clear(preview)
  if not (first and editor.shows(view.old_win, preview.old_buf)) then
    return
  end
  local rows = M.of(view)
  if preview.old == "" or preview.text == "" then
    draw_on_top(view, rows)
    return
  end
  local old_line, new_line = level_lines(first)
  local empty = vim.tbl_map(function()
    return { { "" } }
  end, rows)
  draw_under(preview.old_buf, old_line, empty)
  draw_under(preview.buf, new_line, rows)
end

return M
