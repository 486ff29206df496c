-- Tells language servers of files that have changed on disk. Most do not watch the disk, and would
-- go on judging other files by what these used to hold.
local editor = require("code_preview.editor")
local uv = require("code_preview.compat").uv

local M = {}

local CREATED, CHANGED, DELETED = 1, 2, 3

---@return vim.lsp.Client[]
local function clients()
  ---@diagnostic disable-next-line: deprecated
  return package.loaded["vim.lsp"] and (vim.lsp.get_clients or vim.lsp.get_active_clients)() or {}
end

---@param listeners vim.lsp.Client[]
---@param paths string[]
local function notify(listeners, paths)
  local changes = {}
  for _, path in ipairs(listeners[1] and paths or {}) do
    -- Whether the server knows the file cannot be told. Pyright resolves imports again only after
    -- a creation, even of a file that is gone, so each file is first called created.
    for _, kind in ipairs(uv.fs_stat(path) and { CREATED, CHANGED } or { CREATED, DELETED }) do
      table.insert(changes, { uri = vim.uri_from_fname(path), type = kind })
    end
  end
  for _, client in ipairs(changes[1] and listeners or {}) do
    client.rpc.notify("workspace/didChangeWatchedFiles", { changes = changes })
  end
end

---Tell every server, the user's own included, that these files may have been written or removed.
---@param paths string[]
function M.announce(paths)
  notify(paths[1] and clients() or {}, paths)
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
