-- Finds room for a preview's window. It never reuses one of the user's, and moves no cursor.
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")

local M = {}

local PANE_COLUMNS, LEAST_ROWS = 50, 8
-- Below Neovim's default, so that a prompt or a picker that opens later is on top.
local FLOAT_ZINDEX = 45

---@alias code_preview.Area { top: integer, left: integer, bottom: integer, right: integer }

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
function M.in_tab(buf)
  local origin = vim.api.nvim_get_current_win()
  -- On the side from which Neovim, when the tab closes, goes back to this one.
  local side = vim.fn.tabpagenr() == vim.fn.tabpagenr("$") and "" or "-"
  -- A new window copies its options from the current one, and a sidebar's would not do.
  vim.api.nvim_set_current_win(editor.ordinary_window() or editor.split_windows(0)[1])
  local win = split_here(side .. "tab split", buf)
  vim.api.nvim_set_current_win(origin)
  return win
end

---Show a buffer in a window of ours.
---@param buf integer
---@param win integer
function M.put(buf, win)
  editor.set_local(win, { winfixbuf = false })
  vim.fn.win_execute(win, "silent keepalt keepjumps hide buffer " .. buf)
end

---Close a window, unless it is the last.
---@param win integer
function M.close(win)
  local function close()
    if not vim.api.nvim_win_is_valid(win) then
      return
    elseif editor.is_float(win) or #editor.split_windows(0) > 1 or vim.fn.tabpagenr("$") > 1 then
      vim.api.nvim_win_hide(win)
    end
  end
  notices.attempt(close)
  -- An autocommand's error can leave it standing.
  editor.quietly(close)
end

---@param win integer
---@return code_preview.Area
local function area(win)
  local top, left = unpack(vim.api.nvim_win_get_position(win))
  local height, width = vim.api.nvim_win_get_height(win), vim.api.nvim_win_get_width(win)
  return { top = top, left = left, bottom = top + height, right = left + width }
end

---@param one code_preview.Area
---@param other code_preview.Area
---@return boolean
local function overlap(one, other)
  local across = one.left < other.right and other.left < one.right
  return across and one.top < other.bottom and other.top < one.bottom
end

---The z-index of the highest float over an area, or 0 if there is none. One that cannot be entered,
---such as a progress message, comes and goes and does not count.
---@param under code_preview.Area
---@return integer
local function highest_float(under)
  local highest = 0
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local config = vim.api.nvim_win_get_config(win)
    local counts = config.relative ~= "" and config.focusable and not config.hide
    if counts and overlap(area(win), under) then
      highest = math.max(highest, config.zindex)
    end
  end
  return highest
end

---@return string
function M.screen_size()
  return vim.o.columns .. "x" .. vim.o.lines
end

---Whether a float, such as a notification or a plugin's label, lies over part of a window's bar.
---One that starts at the window's left edge or before it is a backdrop or a picker, and does not count.
---@param win integer
---@return boolean
function M.is_bar_covered(win)
  local bar = area(win)
  bar.bottom = bar.top + 1
  for _, other in ipairs(vim.api.nvim_tabpage_list_wins(vim.api.nvim_win_get_tabpage(win))) do
    local config = vim.api.nvim_win_get_config(other)
    local is_shown = config.relative ~= "" and not config.hide
    if is_shown and area(other).left > bar.left and overlap(area(other), bar) then
      return true
    end
  end
  return false
end

---Where a preview floats, border included, when no window has room for it.
---@return code_preview.Area
local function top_of_screen()
  local bottom = math.max(math.floor(vim.o.lines * 0.55), 2) + 2
  return { top = 0, left = 0, bottom = bottom, right = math.max(vim.o.columns, 3) }
end

---@param buf integer
---@return integer win
local function on_top(buf)
  local place = top_of_screen()
  return vim.api.nvim_open_win(buf, false, {
    relative = "editor",
    row = 0,
    col = 0,
    width = place.right - 2,
    height = place.bottom - 2,
    border = "single",
    zindex = math.max(highest_float(place) + 1, FLOAT_ZINDEX),
  })
end

---Open a window of so many rows under another. It floats if that one has no rows to spare.
---@param buf integer
---@param above integer
---@param rows integer
---@return integer win
function M.under(buf, above, rows)
  local place = area(above)
  if not editor.is_float(above) and place.bottom - place.top - rows >= LEAST_ROWS / 2 then
    return M.split(("rightbelow %dsplit"):format(rows), buf, above)
  end
  return vim.api.nvim_open_win(buf, false, {
    relative = "win",
    win = above,
    row = place.bottom - place.top,
    col = 0,
    width = place.right - place.left,
    height = rows,
    border = "none",
    zindex = math.max(highest_float(place) + 1, FLOAT_ZINDEX),
  })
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

---@param tab integer
---@return boolean
local function has_diff(tab)
  return #vim.tbl_filter(function(win)
    return vim.wo[win].diff
  end, vim.api.nvim_tabpage_list_wins(tab)) > 0
end

---The window that has room for a preview beside it, if there is one.
---@param focus boolean
---@return integer?
local function find_host(focus)
  local current = vim.api.nvim_get_current_win()
  local host = editor.ordinary_window() or (not focus and not editor.is_float(current) and current)
  local is_tall = host and vim.api.nvim_win_get_height(host) >= LEAST_ROWS
  return host and is_tall and highest_float(area(host)) == 0 and host or nil
end

---Whether a preview can be shown without covering the window that the keys go to.
---@return boolean
function M.has_room_beside_cursor()
  return find_host(false) ~= nil or not overlap(top_of_screen(), area(0))
end

---Whether a preview's window is too small to read, or is a float that reaches past the screen.
---@param win integer
---@return boolean
function M.is_cramped(win)
  local place = area(win)
  return place.right > vim.o.columns
    or place.right - place.left < PANE_COLUMNS / 2
    or place.bottom - place.top < LEAST_ROWS / 2
end

---Whether a floating preview shares its place with a terminal or a file that has the cursor.
---@param win integer
---@return boolean
function M.is_in_the_way(win)
  local is_for_work = vim.bo.buftype == "terminal" or vim.bo.buftype == ""
  local is_here = vim.api.nvim_win_get_tabpage(win) == vim.api.nvim_get_current_tabpage()
  return is_for_work and is_here and editor.is_float(win) and overlap(area(win), area(0))
end

---@param buf integer
---@param wish { own_tab: boolean, panes: integer }
---@param focus boolean Without it the preview must show in the current tab.
---@param reused? integer A window of an earlier preview that shows the buffer already.
---@return integer win
---@return integer panes How many it has room for.
function M.open(buf, wish, focus, reused)
  if reused then
    editor.set_local(reused, { diff = false })
    local is_single = editor.is_float(reused) or has_diff(vim.api.nvim_win_get_tabpage(reused))
    return reused, is_single and 1 or wish.panes
  end
  local host = find_host(focus)
  -- A tab has one diff, and ours would join the user's.
  local panes = has_diff(0) and 1 or wish.panes
  if focus and (wish.own_tab or not host or panes < wish.panes) then
    return M.in_tab(buf), wish.panes
  elseif host then
    return beside(buf, host, panes, focus), panes
  end
  return on_top(buf), 1
end

return M
