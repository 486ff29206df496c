-- Remembers how the user's windows stood before a preview, and puts them back.
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")

local M = {}

---@class (exact) code_preview.Arrangement
---@field tab integer
---@field win integer The window to go back to.
---@field previous integer The target of CTRL-W p.
---@field shape? table The windows and the screen that `sizes` holds for.
---@field sizes string
---@field views table<integer, table>

---@return table
local function shape()
  return { vim.fn.winlayout(), vim.o.columns, vim.o.lines, vim.o.cmdheight }
end

---@return code_preview.Arrangement
function M.remember()
  local views = {}
  for _, win in ipairs(editor.split_windows(0)) do
    -- A terminal's view follows its program.
    if vim.bo[vim.api.nvim_win_get_buf(win)].buftype ~= "terminal" then
      views[win] = vim.api.nvim_win_call(win, vim.fn.winsaveview)
    end
  end
  local sizes = {}
  for number, win in ipairs(editor.split_windows(0)) do
    local height, width = vim.api.nvim_win_get_height(win), vim.api.nvim_win_get_width(win)
    sizes[number] = ("%dresize %d|vertical %dresize %d|"):format(number, height, number, width)
  end
  return {
    tab = vim.api.nvim_get_current_tabpage(),
    win = vim.api.nvim_get_current_win(),
    previous = vim.fn.win_getid(vim.fn.winnr("#")),
    shape = shape(),
    -- Twice, as setting one size can disturb another. A lone window would resize the command line.
    sizes = #sizes > 1 and table.concat(sizes):rep(2) or "",
    views = views,
  }
end

---@param win integer
function M.go_to(win)
  if not vim.api.nvim_win_is_valid(win) then
    return
  elseif editor.is_float(0) and vim.bo.buftype ~= "terminal" then
    -- Many floats close themselves when they hear that they were left.
    editor.quietly(function()
      vim.api.nvim_set_current_win(win)
    end)
  else
    notices.attempt(vim.api.nvim_set_current_win, win)
  end
end

---@param before code_preview.Arrangement
local function restore_geometry(before)
  if not vim.deep_equal(shape(), before.shape) then
    return
  end
  vim.cmd(before.sizes)
  for win, view in pairs(before.views) do
    -- A cursor that has moved was moved on purpose.
    if vim.api.nvim_win_get_cursor(win)[1] == view.lnum then
      vim.api.nvim_win_call(win, function()
        vim.fn.winrestview({
          topline = view.topline,
          topfill = view.topfill,
          leftcol = view.leftcol,
        })
      end)
    end
  end
end

---@param before code_preview.Arrangement
function M.restore(before)
  if not vim.api.nvim_tabpage_is_valid(before.tab) then
    return
  end
  editor.quietly(function()
    local win = vim.api.nvim_tabpage_get_win(before.tab)
    vim.api.nvim_win_call(win, function()
      restore_geometry(before)
    end)
    local is_back = vim.api.nvim_get_current_win() == before.win and vim.fn.mode() == "n"
    if is_back and vim.tbl_contains(vim.api.nvim_tabpage_list_wins(0), before.previous) then
      vim.api.nvim_set_current_win(before.previous)
      vim.api.nvim_set_current_win(before.win)
      -- Entering a window can grow it to 'winwidth'.
      restore_geometry(before)
    end
  end)
end

return M
