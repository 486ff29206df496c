-- The windows of a session's buffer.
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")

local M = {}

local FLOAT_SHARE = 0.85
-- stylua: ignore
local BARE = {
  number = false, relativenumber = false, signcolumn = "no", foldcolumn = "0", statuscolumn = "",
  colorcolumn = "", list = false, spell = false, wrap = false, scrolloff = 0, sidescrolloff = 0,
  diff = false, scrollbind = false, cursorbind = false, foldenable = false, winbar = "",
}

---@param buf integer
---@return integer[]
function M.in_this_tab(buf)
  return vim.tbl_filter(function(win)
    return vim.api.nvim_win_get_buf(win) == buf
  end, vim.api.nvim_tabpage_list_wins(0))
end

---@return table
local function float_config()
  local width = math.max(math.floor(vim.o.columns * FLOAT_SHARE), 1)
  local height = math.max(math.floor(vim.o.lines * FLOAT_SHARE) - 2, 1)
  return {
    relative = "editor",
    row = math.floor((vim.o.lines - height - 3) / 2),
    col = math.floor((vim.o.columns - width - 2) / 2),
    width = width,
    height = height,
    border = "rounded",
  }
end

---@param win integer
function M.fit_float(win)
  if vim.api.nvim_win_get_config(win).relative ~= "" then
    vim.api.nvim_win_set_config(win, float_config())
  end
end

---@param buf integer
---@param vertical boolean
---@return integer win
local function split(buf, vertical)
  local cells = (vertical and vim.o.columns or vim.o.lines) * config.get("agent.percent") / 100
  local command = ("botright %d%s"):format(math.max(cells, 2), vertical and "vsplit" or "split")
  local from = editor.ordinary_window() or editor.split_windows(0)[1]
  local win = require("code_preview.view.placement").split(command, buf, from)
  editor.set_local(win, { winfixwidth = vertical, winfixheight = not vertical })
  return win
end

---Take all from a window that would narrow or shift a terminal's text.
---@param win integer
function M.make_bare(win)
  editor.set_local(win, BARE)
end

---Open a window on the buffer. No autocommand runs meanwhile, so none can make it land in another.
---@param buf integer
---@return integer win
function M.open(buf)
  local kind = config.get("agent.window")
  return editor.quietly(function()
    local win = kind == "float" and vim.api.nvim_open_win(buf, false, float_config())
      or split(buf, kind == "vsplit")
    M.make_bare(win)
    return win
  end)
end

---@param win integer
---@return boolean
local function is_scrolled_back(win)
  if win == vim.api.nvim_get_current_win() and vim.fn.mode() == "t" then
    return false
  end
  local last = vim.fn.line("$", win)
  return vim.fn.line(".", win) < last and vim.fn.line("w$", win) < last
end

---@param buf integer
---@return boolean
function M.is_being_read(buf)
  return vim.tbl_filter(is_scrolled_back, M.in_this_tab(buf))[1] ~= nil
end

---Make the buffer's windows scroll with the output, by putting their cursors on the last line.
---@param buf integer
function M.follow(buf)
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    vim.api.nvim_win_set_cursor(win, { vim.api.nvim_buf_line_count(buf), 0 })
  end
end

---@param buf integer
---@param place? table Where the user was reading. Without it, their keys go to the program.
function M.enter(buf, place)
  local win = M.in_this_tab(buf)[1]
  if not win then
    return
  elseif place then
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview(place)
    end)
  else
    M.follow(buf)
  end
  notices.attempt(vim.api.nvim_set_current_win, win)
  -- A handler may have taken the cursor elsewhere.
  if vim.api.nvim_get_current_buf() == buf then
    vim.cmd(place and "stopinsert" or "startinsert")
  end
end

---@param win integer
---@return table? place
function M.place(win)
  return is_scrolled_back(win) and vim.api.nvim_win_call(win, vim.fn.winsaveview) or nil
end

---@param win integer
function M.close(win)
  if win == vim.api.nvim_get_current_win() then
    vim.cmd.stopinsert()
  end
  local is_last = vim.fn.tabpagenr("$") == 1 and vim.deep_equal(editor.split_windows(0), { win })
  if is_last then
    vim.api.nvim_win_call(win, vim.cmd.enew)
    editor.set_local(win, { winfixwidth = false, winfixheight = false })
  elseif vim.api.nvim_win_is_valid(win) then
    notices.attempt(vim.api.nvim_win_hide, win)
  end
end

---The size of Neovim's terminal, which is that of its largest window. Nil if none is in view.
---@param buf integer
---@return integer? columns
---@return integer? rows
function M.size(buf)
  if not M.in_this_tab(buf)[1] then
    return nil
  end
  local columns, rows = 1, 1
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    local info = vim.fn.getwininfo(win)[1]
    columns, rows = math.max(columns, info.width - info.textoff), math.max(rows, info.height)
  end
  return columns, rows
end

return M
