-- Tells the daemon, this one and the next, where this Neovim is and whether anyone can see it.
local activity = require("code_preview.screen.activity")
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")

local M = {}

---@return string[]
local function folders()
  local all = { vim.fn.getcwd(-1, -1) }
  for _, window in ipairs(vim.fn.getwininfo()) do
    local folder = vim.fn.getcwd(window.winnr, window.tabnr)
    if not vim.tbl_contains(all, folder) then
      table.insert(all, folder)
    end
  end
  return all
end

---@param focused boolean
---@return table
function M.describe(focused)
  return {
    pid = vim.fn.getpid(),
    addresses = vim.fn.serverlist(),
    folders = folders(),
    has_ui = activity.has_ui(),
    suspended = state.suspended == true,
    focused = focused,
    visible_only = config.get("visible_only"),
    unsaved = editor.unsaved(),
  }
end

---@param focused boolean
function M.report(focused)
  reports.send("state", M.describe(focused))
end

---The next daemon finds this Neovim by it, whatever address it listens on.
---@param folder string
function M.write_pidfile(folder)
  state.pidfile = ("%s/%d"):format(folder, vim.fn.getpid())
  local ok, failure = pcall(vim.fn.writefile, { vim.v.servername }, state.pidfile, "S")
  if not ok then
    state.pidfile = nil
    notices.warn("cannot write a pidfile: " .. tostring(failure))
  end
end

function M.remove_pidfile()
  if state.pidfile then
    vim.fn.delete(state.pidfile)
  end
end

return M
