-- The side-by-side renderer: Neovim's own diff mode, with the original on the left.
local borrow = require("code_preview.view.borrow")
local buffers = require("code_preview.preview.buffers")
local editor = require("code_preview.editor")
local explanation_rows = require("code_preview.view.explanation_rows")
local hunks = require("code_preview.preview.hunks")
local pinned = require("code_preview.view.pinned")
local placement = require("code_preview.view.placement")
local sight = require("code_preview.view.sight")

local M = { panes = 2 }

-- With any of these, a change that will be written would not be shown.
local HIDING = { "iblank", "icase", "iwhite", "iwhiteall", "iwhiteeol" }
local MOST_REFINED_LINES = 2000

---@param preview code_preview.Diff
---@return string[]
local function unwanted_flags(preview)
  local flags = vim.list_slice(HIDING)
  local added, removed = hunks.totals(buffers.hunks(preview))
  if added + removed > MOST_REFINED_LINES then
    -- Comparing within so many lines would freeze the editor for seconds.
    vim.list_extend(flags, { "inline:char", "inline:word" })
  end
  return flags
end

---@param view code_preview.View
function M.open(view)
  local half = math.floor(vim.api.nvim_win_get_width(view.win) / 2)
  view.old_win =
    placement.split(("leftabove %dvsplit"):format(half), view.preview.old_buf, view.win)
  borrow.flags(view, "diffopt", unwanted_flags(view.preview), { "filler" })
  borrow.flags(view, "scrollopt", {}, { "ver", "hor" })
  -- Both first: folds are made from the diff as it stands when 'foldmethod' is set.
  editor.set_local(view.old_win, { diff = true })
  editor.set_local(view.win, { diff = true })
  for _, win in ipairs({ view.old_win, view.win }) do
    editor.set_local(win, {
      cursorbind = true,
      foldenable = true,
      foldlevel = 0,
      foldmethod = "diff",
      number = true,
      scrollbind = true,
    })
    pinned.set(view, win, { foldmethod = "diff" })
  end
  for _, line in ipairs(sight.worked_lines(view.preview)) do
    vim.fn.win_execute(view.win, ("silent! %dfoldopen"):format(line))
  end
end

---Share a change of width between both sides: Neovim would take it all from the proposal. Diff mode
---follows a change of text by itself.
---@param view code_preview.View
function M.draw(view)
  if editor.shows(view.old_win, view.preview.old_buf) then
    local columns = vim.api.nvim_win_get_width(view.old_win) + vim.api.nvim_win_get_width(view.win)
    if view.shared_columns and view.shared_columns ~= columns then
      vim.api.nvim_win_set_width(view.old_win, math.floor(columns / 2))
    end
    view.shared_columns = columns
  end
  explanation_rows.draw_side_by_side(view)
end

---@param view code_preview.View
---@param hunk code_preview.Hunk
function M.jump(view, hunk)
  for side, win in pairs({ old = view.old_win, new = view.win }) do
    vim.api.nvim_win_call(win, function()
      vim.fn.cursor(hunks.span(hunk, side, vim.fn.line("$")), 1)
    end)
  end
  -- The side with more lines leads, so that lines removed from the very top are in sight.
  vim.api.nvim_win_call(hunk.old_count > hunk.new_count and view.old_win or view.win, function()
    vim.cmd("normal! ^zz")
  end)
  explanation_rows.draw_side_by_side(view)
end

---@param view code_preview.View
---@param line integer
---@return boolean
function M.shows_old_line(view, line)
  return sight.shows_line(view.old_win, line)
end

---@param view code_preview.View
---@param line integer
---@param last integer
function M.reveal_old_lines(view, line, last)
  sight.reveal_lines(view, view.old_win, line, last)
end

---Leave diff mode. Closing a window that is still in it can crash Neovim under some plugins.
---@param view code_preview.View
function M.close(view)
  explanation_rows.clear(view.preview)
  for _, buf in ipairs({ view.preview.buf, view.preview.old_buf }) do
    for _, win in ipairs(vim.fn.win_findbuf(buf)) do
      editor.set_local(win, { diff = false, scrollbind = false, cursorbind = false })
    end
  end
end

return M
