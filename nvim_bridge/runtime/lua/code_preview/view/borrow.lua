-- Global options that a preview must change while it is open.
local M = {}

---@param view code_preview.View
---@param name string A comma-separated option.
---@param remove string[]
---@param add? string[]
function M.flags(view, name, remove, add)
  view.borrowed[name] = view.borrowed[name] or vim.go[name]
  local flags = vim.tbl_filter(function(flag)
    return not vim.tbl_contains(remove, flag) and not vim.tbl_contains(add or {}, flag)
  end, vim.split(vim.go[name], ",", { trimempty = true }))
  vim.go[name] = table.concat(vim.list_extend(flags, add or {}), ",")
end

---@param view code_preview.View
function M.give_back(view)
  for name, value in pairs(view.borrowed) do
    vim.go[name] = value
  end
end

return M
