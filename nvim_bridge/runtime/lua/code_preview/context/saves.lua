-- Reports what the person saves: while a turn is open, so that it does not count as the agent's, and
-- while a review is open, so that it shows there as read.
local reports = require("code_preview.daemon.reports")
local reveal = require("code_preview.tree.reveal")
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

-- A save waits while its file is read twice, so a larger file is not read.
local MOST_BYTES = 8 * 1024 * 1024

---@param path string
---@return boolean
local function is_recorded(path)
  return vim.tbl_filter(function(root)
    return reveal.is_within(path, root)
  end, state.recording)[1] ~= nil
end

---@param path string
---@return boolean
local function is_reviewed(path)
  return state.review ~= nil and reveal.is_within(path, state.review.listing.workspace)
end

--- Returns a file's real path, if its saves are to be reported.
---@param name string
---@return string?
local function watched_path(name)
  local path = uv.fs_realpath(name) or vim.fn.resolve(vim.fn.fnamemodify(name, ":p"))
  return (is_recorded(path) or is_reviewed(path)) and path or nil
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

--- Notes a file's text before a write, if that is to be reported.
---@param event { match: string }
function M.before(event)
  local path = watched_path(event.match)
  local before = path and read(path)
  local is_known = path and (before or not uv.fs_stat(path))
  state.saving[event.match] = path and { path = path, before = before, is_known = is_known }
end

--- Reports the write. If either text cannot be had, the report has only the file's name.
---@param event { match: string }
function M.after(event)
  local save = state.saving[event.match]
  state.saving[event.match] = nil
  local info = save and uv.fs_stat(save.path)
  if not info then
    return
  end
  local after = save.is_known and read(save.path) or nil
  if after and after == save.before then
    return
  elseif is_recorded(save.path) then
    reports.send("turn/saved", {
      path = save.path,
      before = after and save.before,
      after = after,
      permissions = info.mode % 4096,
    })
  end
  if is_reviewed(save.path) then
    require("code_preview.review").saved(save.path, after and save.before, after)
  end
end

return M
