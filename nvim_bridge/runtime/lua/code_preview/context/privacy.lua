-- Keeps back the buffers that are no files, and those that the `private_files` option names.
-- The daemon applies its own rule to the rest: see server/endpoints/sharing.py.
local config = require("code_preview.config")
local editor = require("code_preview.editor")

local M = {}

---Whether the `private_files` option names a file.
---@param path string
---@return boolean
function M.is_named_private(path)
  for _, glob in ipairs(config.get("private_files")) do
    if vim.fn.match(vim.fs.basename(path), "\\c" .. vim.fn.glob2regpat(glob)) ~= -1 then
      return true
    end
  end
  return false
end

---The name of an ordinary buffer that may go to the daemon. Symlinks in it are left for the daemon
---to follow, since its rule looks at both ends.
---@param buf integer
---@return string?
function M.shared_name(buf)
  local path = editor.file_path(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  -- Either end of a symlink may be the one with the private name.
  if path and not (M.is_named_private(path) or M.is_named_private(name)) then
    return name
  end
end

return M
