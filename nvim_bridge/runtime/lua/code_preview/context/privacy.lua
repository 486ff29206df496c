-- Which buffers agents may hear about.
local config = require("code_preview.config")
local editor = require("code_preview.editor")

local M = {}

---The file path of an ordinary buffer that is not private. Previews and terminals have none.
---@param buf integer
---@return string?
function M.shared_path(buf)
  local path = editor.file_path(buf)
  if not path then
    return nil
  end
  -- Either end of a symlink may be the one with the telling name.
  local names = { vim.fs.basename(path), vim.fs.basename(vim.api.nvim_buf_get_name(buf)) }
  for _, glob in ipairs(config.get("private_files")) do
    if vim.fn.match(names, "\\c" .. vim.fn.glob2regpat(glob)) ~= -1 then
      return nil
    end
  end
  return path
end

return M
