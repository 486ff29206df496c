-- Tells language servers of files that have changed on disk. Most do not watch the disk, and would
-- go on judging other files by what these used to hold.
local editor = require("code_preview.editor")
local uv = require("code_preview.compat").uv

local M = {}

local CREATED, CHANGED, DELETED = 1, 2, 3

-- How each file stood on disk when it was last announced.
---@type table<string, table>
local announced = {}

---@return vim.lsp.Client[]
local function clients()
  ---@diagnostic disable-next-line: deprecated
  return package.loaded["vim.lsp"] and (vim.lsp.get_clients or vim.lsp.get_active_clients)() or {}
end

---The events for one server.
---@param paths string[]
---@param root? string The server's root.
---@return lsp.FileEvent[]
local function events(paths, root)
  local all, folders = {}, {}
  local function add(path, kind)
    table.insert(all, { uri = vim.uri_from_fname(path), type = kind })
  end
  for _, path in ipairs(paths) do
    if uv.fs_stat(path) then
      -- Whether the server knows the file cannot be told, and Pyright resolves imports again only
      -- after a creation. So each file is first called created.
      add(path, CREATED)
      add(path, CHANGED)
    else
      add(path, DELETED)
      -- If Pyright has already failed to read the file, it ignores the deletion and goes on
      -- resolving imports to that file. It does heed a change of a folder that has sources.
      for folder in vim.fs.parents(path) do
        if root and vim.startswith(folder, root) and not folders[folder] then
          folders[folder] = true
          add(folder, uv.fs_stat(folder) and CHANGED or DELETED)
        end
      end
    end
  end
  return all
end

---@param listeners vim.lsp.Client[]
---@param paths string[]
local function notify(listeners, paths)
  for _, client in ipairs(paths[1] and listeners or {}) do
    local root = client.config.root_dir
    local changes = events(paths, root and uv.fs_realpath(root))
    client.rpc.notify("workspace/didChangeWatchedFiles", { changes = changes })
  end
end

---Tell every server, the user's own included, that these files may have been written or removed.
---A file that is as it was last time is left out, since an event can make a server start over.
---@param paths string[]
function M.announce(paths)
  local listeners = paths[1] and clients() or {}
  local changed = {}
  for _, path in ipairs(paths) do
    local info = listeners[1] and uv.fs_stat(path)
    local now = listeners[1] and (info and { info.mtime, info.ctime, info.size, info.ino } or {})
    if not vim.deep_equal(now, announced[path]) then
      announced[path] = now
      table.insert(changed, path)
    end
  end
  notify(listeners, changed)
end

---From now on, tell the second instances of what the user saves. Neovim tells only their own.
function M.pass_on_saves()
  local prefix = require("code_preview.language_servers.configs").PREFIX
  vim.api.nvim_create_autocmd({ "BufWritePost", "FileChangedShellPost" }, {
    group = vim.api.nvim_create_augroup("code_preview_saves", {}),
    callback = function(event)
      local ours = vim.tbl_filter(function(client)
        return vim.startswith(client.name, prefix)
      end, clients())
      notify(ours, { editor.file_path(event.buf) })
    end,
  })
end

return M
