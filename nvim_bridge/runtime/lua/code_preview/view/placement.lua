-- Finds room for a preview's window. It never reuses one of the user's, and moves no cursor.
local editor = require("code_preview.editor")

local M = {}

local PANE_COLUMNS, LEAST_ROWS = 50, 8

---@param command string
---@param buf integer
---@return integer win
local function split_here(command, buf)
  vim.cmd("silent keepalt keepjumps " .. command)
  editor.set_local(0, { winfixbuf = false })
  vim.cmd("silent keepalt keepjumps hide buffer " .. buf)
  return vim.api.nvim_get_current_win()
end

---@param command string
---@param buf integer
---@param from integer
---@return integer win
function M.split(command, buf, from)
  return vim.api.nvim_win_call(from, function()
    return split_here(command, buf)
  end)
end

---@param buf integer
---@return integer win
local function in_tab(buf)
  local origin = vim.api.nvim_get_current_win()
  -- On the side from which Neovim, when the tab closes, goes back to this one.
  local side = vim.fn.tabpagenr() == vim.fn.tabpagenr("$") and "" or "-"
  -- A new window copies its options from the current one, and a sidebar's would not do.
  vim.api.nvim_set_current_win(editor.ordinary_window() or editor.split_windows(0)[1])
  local win = split_here(side .. "tab split", buf)
  vim.api.nvim_set_current_win(origin)
  return win
end

---Open a float over the top of the screen, since a floating terminal has its prompt at the bottom.
---@param buf integer
---@return integer win
local function on_top(buf)
  return vim.api.nvim_open_win(buf, false, {
    relative = "editor",
    row = 0,
    col = 0,
    width = math.max(vim.o.columns - 2, 1),
    height = math.max(math.floor(vim.o.lines * 0.55), 2),
    border = "single",
    zindex = 190,
  })
end

---@param win integer
---@return { top: integer, left: integer, bottom: integer, right: integer }
local function area(win)
  local top, left = unpack(vim.api.nvim_win_get_position(win))
  local height, width = vim.api.nvim_win_get_height(win), vim.api.nvim_win_get_width(win)
  return { top = top, left = left, bottom = top + height, right = left + width }
end

---Whether a float lies over the window. One that cannot be entered, such as a progress message,
---comes and goes and does not count.
---@param host integer
---@return boolean
local function is_covered(host)
  local own = area(host)
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local config = vim.api.nvim_win_get_config(win)
    if config.relative ~= "" and config.focusable and not config.hide then
      local float = area(win)
      local across = float.left < own.right and own.left < float.right
      if across and float.top < own.bottom and own.top < float.bottom then
        return true
      end
    end
  end
  return false
end

---@param buf integer
---@param host integer
---@param panes integer
---@param focus boolean
---@return integer win
local function beside(buf, host, panes, focus)
  -- With a size given, a split takes room from its own window alone.
  local width, height = vim.api.nvim_win_get_width(host), vim.api.nvim_win_get_height(host)
  if width >= PANE_COLUMNS * (panes + 1) then
    return M.split(("rightbelow %dvsplit"):format(width * panes / (panes + 1)), buf, host)
  end
  local in_use = host == vim.api.nvim_get_current_win() and not focus
  local keep = (in_use or vim.bo[vim.api.nvim_win_get_buf(host)].buftype ~= "") and 0.4 or 0
  local rows = height - math.max(math.floor(height * keep), 2) - 1
  return M.split(("leftabove %dsplit"):format(rows), buf, host)
end

---@return boolean
local function tab_has_diff()
  return #vim.tbl_filter(function(win)
    return vim.wo[win].diff
  end, vim.api.nvim_tabpage_list_wins(0)) > 0
end

---@param buf integer
---@param wish { own_tab: boolean, panes: integer }
---@param focus boolean Without it the preview must show in the current tab.
---@return integer win
---@return integer panes How many it has room for.
function M.open(buf, wish, focus)
  local current = vim.api.nvim_get_current_win()
  local host = editor.ordinary_window() or (not focus and not editor.is_float(current) and current)
  local has_room = host and vim.api.nvim_win_get_height(host) >= LEAST_ROWS and not is_covered(host)
  -- A tab has one diff, and ours would join the user's.
  local panes = tab_has_diff() and 1 or wish.panes
  if focus and (wish.own_tab or not has_room or panes < wish.panes) then
    return in_tab(buf), wish.panes
  elseif host and has_room then
    return beside(buf, host, panes, focus), panes
  end
  return on_top(buf), 1
end

return M
