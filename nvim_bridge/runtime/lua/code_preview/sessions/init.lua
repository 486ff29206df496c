-- Shows the daemon's sessions in terminal buffers.
--
-- roster.lua reads the list that the daemon sends. command.lua picks a session, and showing.lua
-- starts or resumes it and opens a viewer (viewers.lua): a terminal buffer with no job, in a window
-- from window.lua. Each viewer has its own connection (link.lua), which carries output one way, and
-- keys and sizes the other. reviewing.lua leads from a viewer to a preview and back. asking.lua
-- sends prompts to a session's agent, and unsent.lua keeps the one that is being written.
-- The buffer is named as :terminal's are (names.lua), so a saved Vim session brings it back
-- (restoring.lua).
--
-- This file keeps the viewers in line with their windows and with that list.
local notices = require("code_preview.screen.notices")
local restoring = require("code_preview.sessions.restoring")
local state = require("code_preview.state")
local viewers = require("code_preview.sessions.viewers")
local window = require("code_preview.sessions.window")

local M = {}

---Tell the daemon the size of each viewer that is in view.
function M.report_size()
  for _, viewer in pairs(state.viewers) do
    viewers.report_size(viewer)
  end
end

function M.fit_floats()
  for buf in pairs(state.viewers) do
    vim.tbl_map(window.fit_float, vim.fn.win_findbuf(buf))
  end
end

---Remember the reading position in a viewer's window that is being left or closed.
---@param event { event: string, match: string }
function M.on_leave(event)
  local win = event.event == "WinClosed" and tonumber(event.match) or vim.api.nvim_get_current_win()
  local buf = vim.api.nvim_win_is_valid(win) and vim.api.nvim_win_get_buf(win)
  local viewer = state.viewers[buf]
  if viewer then
    viewer.place = window.place(win)
    if not window.is_being_read(viewer.buf) then
      window.follow(viewer.buf)
    end
  end
end

---Close the viewers that were dismissed, or whose session has gone. Only the scheduler calls this.
function M.tidy()
  state.sessions_changed = nil
  restoring.replace_terminals()
  for _, viewer in ipairs(vim.tbl_values(state.viewers)) do
    local windows = vim.fn.win_findbuf(viewer.buf)
    local session = viewers.session(viewer)
    if session and session.name ~= viewer.name then
      viewers.set_name(viewer, session.name)
    end
    local is_gone = (not session and viewer.pid) or viewer.is_over
    if viewer.is_dismissed or (is_gone and not windows[1]) then
      vim.tbl_map(window.close, windows)
      if vim.api.nvim_buf_is_valid(viewer.buf) then
        notices.attempt(vim.api.nvim_buf_delete, viewer.buf, { force = true })
      end
    end
  end
  vim.cmd("redrawstatus!")
end

return M
