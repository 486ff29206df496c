-- Looks previews up.
local state = require("code_preview.state")

local M = {}

---@return code_preview.Preview[]
function M.pending()
  return vim.tbl_filter(function(preview)
    return not preview.ending
  end, state.previews)
end

---Those for which an agent waits.
---@return code_preview.Preview[]
function M.proposed()
  return vim.tbl_filter(function(preview)
    return not preview.turn
  end, M.pending())
end

---@param id? string
---@return code_preview.Preview?
function M.with_id(id)
  for _, preview in ipairs(state.previews) do
    if preview.id == id and not preview.ending then
      return preview
    end
  end
end

---@param buf integer
---@return code_preview.Preview?
function M.in_buffer(buf)
  for _, preview in ipairs(state.previews) do
    if preview.buf == buf or preview.old_buf == buf then
      return preview
    end
  end
end

---@return code_preview.Preview?
function M.under_cursor()
  return M.in_buffer(vim.api.nvim_get_current_buf())
end

return M
