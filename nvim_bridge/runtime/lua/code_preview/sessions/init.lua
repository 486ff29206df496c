-- Keeps the viewers in line with the windows and with the daemon's list.
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")
local viewers = require("code_preview.sessions.viewers")
local window = require("code_preview.sessions.window")

local M = {}

function M.look()
  for _, viewer in pairs(state.viewers) do
    viewers.look(viewer)
  end
end

function M.fit_floats()
  for buf in pairs(state.viewers) do
    vim.tbl_map(window.fit_float, vim.fn.win_findbuf(buf))
  end
end

---:mksession saves a viewer as a file of its name.
function M.on_session_written()
  for buf in pairs(state.viewers) do
    local name = vim.api.nvim_buf_get_name(buf)
    if name ~= "" then
      vim.fn.writefile({ "silent! bwipeout " .. vim.fn.fnameescape(name) }, vim.v.this_session, "a")
    end
  end
end

---The person is leaving a window, or it is closing.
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

---Only the queue calls this.
function M.tidy()
  state.sessions_changed = nil
  for _, viewer in ipairs(vim.tbl_values(state.viewers)) do
    local windows = vim.fn.win_findbuf(viewer.buf)
    local is_gone = (not viewers.session(viewer) and viewer.pid) or viewer.is_over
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
