-- The review's tab: the panel, and beside it the one window in which each file is shown in turn.
-- Only a pass of the scheduler calls the functions that open or close a window.
local arrangement = require("code_preview.view.arrangement")
local buffers = require("code_preview.preview.buffers")
local editor = require("code_preview.editor")
local keys = require("code_preview.preview.keys")
local notices = require("code_preview.screen.notices")
local panel = require("code_preview.review.panel")
local placement = require("code_preview.view.placement")

local M = {}

-- stylua: ignore
local PANEL_OPTIONS = {
  number = false, relativenumber = false, signcolumn = "no", foldcolumn = "0", statuscolumn = "",
  colorcolumn = "", cursorline = true, list = false, foldenable = false, conceallevel = 0,
  spell = false, wrap = false, diff = false, scrollbind = false, cursorbind = false,
  winfixwidth = true, winfixbuf = true, winhighlight = "", winbar = "%#CodePreviewPath# Review",
}
local LEAST_PANEL_COLUMNS = 26
local MOST_PANEL_COLUMNS = 44

---@param review code_preview.Review
---@return boolean
function M.has_panel(review)
  return editor.shows(review.panel_win, review.panel_buf)
end

---@param review code_preview.Review
---@return boolean
function M.has_file_window(review)
  return review.win ~= nil and vim.api.nvim_win_is_valid(review.win)
end

---An empty buffer for the file's window, for as long as there is no file to show.
---@return integer
local function blank()
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden = "wipe"
  vim.bo[buf].modifiable = false
  vim.b[buf].code_preview_blank = true
  keys.map(buf, "review.keys")
  return buf
end

---@param review code_preview.Review
---@param buf? integer Without it, the file's window is left empty.
function M.show(review, buf)
  if editor.shows(review.win, buf) then
    return
  end
  editor.quietly(function()
    placement.put(buf or blank(), review.win)
  end)
  if review.win == vim.api.nvim_get_current_win() then
    -- Statuslines and key helpers learn of the current buffer from this event.
    notices.attempt(vim.api.nvim_exec_autocmds, "BufEnter", { buffer = 0, modeline = false })
  end
end

---@return integer
local function panel_columns()
  return math.min(math.max(math.floor(vim.o.columns / 4), LEAST_PANEL_COLUMNS), MOST_PANEL_COLUMNS)
end

---@param review code_preview.Review
function M.open_panel(review)
  buffers.wipe(review.panel_buf)
  editor.quietly(function()
    local origin = vim.api.nvim_get_current_win()
    review.panel_buf = panel.create(review)
    -- From another tab, Neovim 0.9 would put a :topleft window into that tab's frames.
    vim.api.nvim_set_current_win(review.win)
    review.panel_win =
      placement.split(("topleft %dvsplit"):format(panel_columns()), review.panel_buf, review.win)
    editor.set_local(review.panel_win, PANEL_OPTIONS)
    vim.api.nvim_set_current_win(origin)
  end)
  vim.bo[review.panel_buf].filetype = "code-preview-review"
end

---Open the file's window again beside the panel.
---@param review code_preview.Review
function M.reopen_file_window(review)
  editor.quietly(function()
    local columns = math.max(vim.o.columns - panel_columns() - 1, 1)
    review.win = placement.split(("rightbelow %dvsplit"):format(columns), blank(), review.panel_win)
    vim.api.nvim_win_set_width(review.panel_win, panel_columns())
  end)
end

---@param review code_preview.Review
function M.open(review)
  review.before = arrangement.remember()
  editor.quietly(function()
    review.win = placement.in_tab(blank())
  end)
  review.tab = vim.api.nvim_win_get_tabpage(review.win)
  M.open_panel(review)
end

---Close the windows. One in which the person has a buffer of their own stays.
---@param review code_preview.Review
function M.close(review)
  local buf = M.has_file_window(review) and vim.api.nvim_win_get_buf(review.win)
  local is_ours = buf and (vim.b[buf].code_preview_blank or vim.b[buf].code_preview)
  local is_here = review.tab == vim.api.nvim_get_current_tabpage()
  if is_here and (is_ours or not buf) then
    arrangement.go_to(review.before.win)
  end
  if M.has_panel(review) then
    placement.close(review.panel_win)
  end
  if is_ours then
    placement.close(review.win)
  end
  buffers.wipe(review.panel_buf)
  arrangement.restore(review.before)
end

return M
