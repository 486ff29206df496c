-- Tells the daemon, this one and the next, where this Neovim is and whether anyone can see it.
local activity = require("code_preview.screen.activity")
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")

local M = {}

---The working folders. With 'autochdir' they follow the cursor, so the first one is kept too.
---@return string[]
local function folders()
  local all = { vim.fn.getcwd(-1, -1) }
  state.first_folder = state.first_folder or all[1]
  local others = { vim.o.autochdir and state.first_folder or nil }
  for _, window in ipairs(vim.fn.getwininfo()) do
    table.insert(others, vim.fn.getcwd(window.winnr, window.tabnr))
  end
  for _, folder in ipairs(others) do
    if not vim.tbl_contains(all, folder) then
      table.insert(all, folder)
    end
  end
  return all
end

---The files that show which projects the user works in: those in windows, or with 'autochdir' all
---that are listed.
---@return string[]
local function files()
  local paths = {}
  for _, buffer in ipairs(vim.fn.getbufinfo()) do
    if buffer.windows[1] or (vim.o.autochdir and buffer.listed == 1) then
      paths[#paths + 1] = editor.file_path(buffer.bufnr)
    end
  end
  return paths
end

---An EditorState of protocol/editor.py.
---@param focused boolean Whether the user has just turned to this Neovim.
---@return table
function M.describe(focused)
  state.reported_files = files()
  return {
    pid = vim.fn.getpid(),
    addresses = vim.fn.serverlist(),
    folders = folders(),
    files = state.reported_files,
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

---Report, if other files are in the windows than the daemon knows of.
function M.report_files()
  if not vim.deep_equal(files(), state.reported_files) then
    M.report(false)
  end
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
