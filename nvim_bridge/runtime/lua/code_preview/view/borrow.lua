-- Changes global options while a preview is open, and puts them back afterwards.
local M = {}

---@param value string
---@param remove string[]
---@param add string[]
---@return string
local function changed(value, remove, add)
  local flags = vim.tbl_filter(function(flag)
    return not vim.tbl_contains(remove, flag) and not vim.tbl_contains(add, flag)
  end, vim.split(value, ",", { trimempty = true }))
  return table.concat(vim.list_extend(flags, add), ",")
end

---The flags of one value that the other lacks.
---@param value string
---@param other string
---@return string[]
local function only_in(value, other)
  return vim.split(changed(value, vim.split(other, ","), {}), ",", { trimempty = true })
end

---Change an option's flags until `give_back`.
---@param view code_preview.View
---@param name string A comma-separated option.
---@param remove string[]
---@param add? string[]
function M.flags(view, name, remove, add)
  local own = vim.go[name]
  vim.go[name] = changed(own, remove, add or {})
  view.borrowed[name] = { own = own, ours = vim.go[name] }
end

---Put the options back. Flags that the user has changed meanwhile stay as they set them.
---@param view code_preview.View
function M.give_back(view)
  for name, was in pairs(view.borrowed) do
    vim.go[name] =
      changed(was.own, only_in(was.ours, vim.go[name]), only_in(vim.go[name], was.ours))
  end
end

return M
