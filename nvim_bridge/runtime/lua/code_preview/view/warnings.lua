-- What to beware of in a preview. A warning is never cut: those that the bar has no room for are
-- written out in a window under the proposal, which only a pass of the scheduler opens and closes.
local editor = require("code_preview.editor")
local kinds = require("code_preview.preview.kinds")
local notices = require("code_preview.screen.notices")
local pinned = require("code_preview.view.pinned")
local placement = require("code_preview.view.placement")

local M = {}

-- stylua: ignore
local BARE = {
  number = false, relativenumber = false, signcolumn = "no", foldcolumn = "0", statuscolumn = "",
  colorcolumn = "", cursorline = false, list = false, foldenable = false, conceallevel = 0,
  scrolloff = 0, winfixheight = true, winbar = "%#CodePreviewBar# warnings",
  winhighlight = "Normal:CodePreviewWarning,NormalNC:CodePreviewWarning",
}

---@param preview code_preview.Diff
---@return string[]
function M.of(preview)
  local all = {}
  ---@param condition any
  ---@param text string
  local function add(condition, text)
    all[#all + 1] = condition and notices.printable(text) or nil
  end
  local open = editor.loaded_buffer(preview.path)
  local invisible = preview.invisible or 0
  add(preview.ending and not preview.sent, "no longer pending")
  add(preview.refusal, preview.refusal or "")
  add(invisible > 0, ("%d invisible character%s"):format(invisible, invisible > 1 and "s" or ""))
  add(open and vim.bo[open].modified, "you have unsaved changes to this file")
  for _, warning in ipairs(preview.warnings) do
    add(true, warning)
  end
  local all_dropped = "all dropped: :w " .. kinds.of(preview).words.all_dropped
  local is_void = preview.text == preview.old and preview.text ~= preview.new
  add(is_void and not preview.moves, all_dropped)
  add(preview.plain, "too large to highlight")
  return all
end

---Break the warnings into rows, between words where possible.
---@param warnings string[]
---@param width integer
---@return string[]
local function rows_of(warnings, width)
  local room = math.max(width - 3, 2)
  local pattern = ("\\v^.*%%<%dv%%( |$)|^.*%%<%dv"):format(room + 2, room + 2)
  local rows = {}
  for _, rest in ipairs(warnings) do
    local lead = " ⚠ "
    while rest ~= "" do
      local row = vim.fn.matchstr(rest, pattern)
      row = row ~= "" and row or rest
      table.insert(rows, lead .. vim.trim(row))
      rest = rest:sub(#row + 1)
      lead = "   "
    end
  end
  return rows
end

---@param view code_preview.View
function M.close(view)
  local shown = view.warnings_window
  view.warnings_window = nil
  if shown then
    editor.quietly(function()
      local is_last = #editor.split_windows(0) == 1 and vim.fn.tabpagenr("$") == 1
      if editor.shows(shown.win, shown.buf) and (editor.is_float(shown.win) or not is_last) then
        vim.api.nvim_win_close(shown.win, true)
      elseif vim.api.nvim_buf_is_valid(shown.buf) then
        vim.api.nvim_buf_delete(shown.buf, { force = true })
      end
    end)
  end
end

---@param view code_preview.View
---@param rows string[]
local function open(view, rows)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, rows)
  vim.bo[buf].bufhidden = "wipe"
  vim.bo[buf].modifiable = false
  local win = placement.under(buf, view.win, #rows + 1)
  editor.set_local(win, { diff = false, scrollbind = false, cursorbind = false })
  pinned.set(view, win, BARE)
  local height = vim.api.nvim_win_get_height(win)
  view.warnings_window = { win = win, buf = buf, rows = rows, height = height }
end

---Open, renew or close the window, so that it shows what the bar last had no room for.
---@param view code_preview.View
function M.show_overflow(view)
  local rows = rows_of(view.overflow or {}, vim.api.nvim_win_get_width(view.win))
  local shown = view.warnings_window
  local is_whole = shown
    and editor.shows(shown.win, shown.buf)
    and vim.api.nvim_win_get_height(shown.win) >= shown.height
  if not (shown and is_whole and vim.deep_equal(shown.rows, rows)) then
    M.close(view)
    if rows[1] then
      editor.quietly(function()
        open(view, rows)
      end)
    end
  end
end

return M
