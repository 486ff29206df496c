-- Reports what the person saves while a turn is open, so that it does not count as the agent's.
local reports = require("code_preview.daemon.reports")
local reveal = require("code_preview.tree.reveal")
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

-- Each save waits for the file to be read twice.
local MOST_BYTES = 8 * 1024 * 1024

---@param name string
---@return string?
local function recorded_path(name)
  local path = uv.fs_realpath(name) or vim.fn.resolve(vim.fn.fnamemodify(name, ":p"))
  for _, root in ipairs(state.recording) do
    if reveal.is_within(path, root) then
      return path
    end
  end
end

---@param path string
---@return string?
local function read(path)
  local info = uv.fs_stat(path)
  local file = info and info.type == "file" and info.size <= MOST_BYTES and io.open(path, "rb")
  if file then
    local data = file:read("*a")
    file:close()
    return data
  end
end

---@param event { match: string }
function M.before(event)
  local path = recorded_path(event.match)
  local before = path and read(path)
  local is_known = path and (before or not uv.fs_stat(path))
  state.saving[event.match] = is_known and { path = path, before = before } or nil
end

---@param event { match: string }
function M.after(event)
  local save = state.saving[event.match]
  state.saving[event.match] = nil
  local after, info = save and read(save.path), save and uv.fs_stat(save.path)
  if after and info and after ~= save.before then
    save.after, save.permissions = after, info.mode % 4096
    reports.send("turn/saved", save)
  end
end

return M
