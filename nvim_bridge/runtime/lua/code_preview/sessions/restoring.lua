-- Gives a viewer to each terminal that a saved Vim session has brought back.
--
-- Neovim restores a viewer as a :terminal that runs `session attach` (names.lua), even if this
-- plugin is loaded later. Once the daemon lists that session, a viewer takes the terminal's place.
local editor = require("code_preview.editor")
local names = require("code_preview.sessions.names")
local notices = require("code_preview.screen.notices")
local roster = require("code_preview.sessions.roster")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local viewers = require("code_preview.sessions.viewers")
local window = require("code_preview.sessions.window")

local M = {}

local LOOK_MILLISECONDS = 50
local MOST_LOOKS = 40

---Whether the terminal's job has begun. Stopping it before then would send Neovim a SIGHUP.
---@param buf integer
---@return boolean
local function has_begun(buf)
  local looks = (vim.b[buf].code_preview_looks or 0) + 1
  vim.b[buf].code_preview_looks = looks
  local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, false))
  return text:find("%S") ~= nil or looks > MOST_LOOKS
end

---Show the session's viewer in these windows.
---@param windows integer[]
---@param session string
---@return code_preview.Viewer
local function viewer_in(windows, session)
  local function place(buf)
    editor.quietly(function()
      for _, win in ipairs(windows) do
        vim.api.nvim_win_set_buf(win, buf)
        window.make_bare(win)
      end
    end)
    return windows[1]
  end
  for _, viewer in pairs(state.viewers) do
    if viewer.name == session and not viewer.is_over then
      place(viewer.buf)
      return viewer
    end
  end
  local viewer = viewers.create(place)
  viewers.attach(viewer, session)
  return viewer
end

---@param buf integer
---@param session string
local function replace(buf, session)
  local windows = vim.fn.win_findbuf(buf)
  local mode = vim.fn.mode()
  local is_typed_in = mode == "t" and vim.api.nvim_get_current_buf() == buf
  local viewer = windows[1] and viewer_in(windows, session)
  -- Under 'nohidden' it has gone with its last window.
  if vim.api.nvim_buf_is_valid(buf) then
    notices.attempt(vim.api.nvim_buf_delete, buf, { force = true })
  end
  if not viewer then
    return
  end
  window.follow(viewer.buf)
  viewers.report_size(viewer)
  if is_typed_in then
    window.enter(viewer.buf)
  elseif mode == "n" then
    -- Many configurations start Insert mode at TermOpen, which would now be in the user's file.
    vim.cmd.stopinsert()
  end
end

---Only the scheduler calls this, since it changes windows.
function M.replace_terminals()
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local is_restored = vim.api.nvim_buf_is_loaded(buf) and not state.viewers[buf]
    local session = is_restored and roster.named(names.session(buf))
    if session and not roster.is_around(session) then
      if has_begun(buf) then
        replace(buf, session.name)
      else
        timers.start("restoring", LOOK_MILLISECONDS, viewers.tidy_soon)
      end
    end
  end
end

return M
