-- Chooses what a file tree scrolls to when changes appear.
local config = require("code_preview.config")
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

---@param path string
---@param folder string
---@return boolean
function M.is_within(path, folder)
  return vim.startswith(path .. "/", (folder:gsub("/?$", "/", 1)))
end

---The file itself, or else its nearest ancestor that is on disk.
---@param path string
---@return string
function M.nearest_existing(path)
  while not uv.fs_stat(path) and vim.fs.dirname(path) ~= path do
    path = vim.fs.dirname(path)
  end
  return path
end

---@param path string
---@return string
local function root_for(path)
  local marker = config.get("tree.reveal") == "git"
    and vim.fs.find(".git", { path = path, upward = true })[1]
  return marker and vim.fs.dirname(marker) or uv.fs_realpath(vim.fn.getcwd()) or vim.fn.getcwd()
end

---@param paths string[] Those whose change is new.
---@return { path: string, root: string }?
function M.target(paths)
  if config.get("tree.reveal") == "off" then
    return nil
  end
  local chosen
  for _, path in ipairs(paths) do
    local status = state.changes[path]
    local target = status and M.nearest_existing(path)
    local root = target and root_for(target)
    if root and M.is_within(target, root) then
      -- A deletion has no preview to draw the eye, and is the harder one to take back.
      if status == "deleted" then
        return { path = target, root = root }
      end
      chosen = chosen or { path = target, root = root }
    end
  end
  return chosen
end

return M
