-- Keeps back the buffers that are no files, and those that the `private_files` option names.
-- The daemon applies its own rule to the rest: see server/endpoints/sharing.py.
local config = require("code_preview.config")
local editor = require("code_preview.editor")

local M = {}

---The name of an ordinary buffer that may go to the daemon. Symlinks in it are left for the daemon
---to follow, since its rule looks at both ends.
---@param buf integer
---@return string?
function M.shared_name(buf)
  local path = editor.file_path(buf)
  if not path then
    return nil
  end
  -- Either end of a symlink may be the one with the private name.
  local names = { vim.fs.basename(path), vim.fs.basename(vim.api.nvim_buf_get_name(buf)) }
  for _, glob in ipairs(config.get("private_files")) do
    if vim.fn.match(names, "\\c" .. vim.fn.glob2regpat(glob)) ~= -1 then
      return nil
    end
  end
  return vim.api.nvim_buf_get_name(buf)
end

return M
