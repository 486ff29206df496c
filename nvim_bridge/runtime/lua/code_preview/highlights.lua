-- The highlight groups. Each links to a standard one unless the user has defined it.
local M = {}

---Where a value is a list, the first group that the colour scheme defines is taken.
M.LINKS = {
  CodePreviewAdd = "DiffAdd",
  CodePreviewAddText = "DiffText",
  CodePreviewDelete = "DiffDelete",
  CodePreviewDeleteText = "DiffText",
  CodePreviewAdded = { "Added", "DiagnosticOk", "DiffAdd" },
  CodePreviewRemoved = { "Removed", "DiagnosticError" },
  CodePreviewBar = "WinBar",
  CodePreviewPath = "Title",
  CodePreviewAgent = "Identifier",
  CodePreviewHint = "Comment",
  CodePreviewWarning = "WarningMsg",
  CodePreviewComment = "DiagnosticInfo",
  CodePreviewInvisible = "Error",
  CodePreviewTreeModified = "DiagnosticWarn",
  CodePreviewTreeCreated = { "Added", "DiagnosticOk", "DiffAdd" },
  CodePreviewTreeDeleted = { "Removed", "DiagnosticError" },
  CodePreviewTreeBashModified = "DiagnosticWarn",
  CodePreviewTreeBashCreated = "DiagnosticWarn",
}

---@param name string
---@return table
local function resolved(name)
  return vim.api.nvim_get_hl(0, { name = name, link = false })
end

---Many schemes give the diff groups a foreground, which would paint over the syntax colours or,
---being meant for filler lines, be unreadable. So code is drawn with the background alone.
---@param name string
local function derive_tint(name)
  local group = resolved(name)
  if group.bg and not group.reverse then
    group.fg, group.bold, group.nocombine = nil, nil, nil
  end
  group.default = nil
  vim.api.nvim_set_hl(0, name .. "Tint", group)
end

function M.define()
  for name, targets in pairs(M.LINKS) do
    ---@type string[]
    local choices = type(targets) == "table" and targets or { targets }
    local defined = vim.tbl_filter(function(target)
      return next(resolved(target)) ~= nil
    end, choices)
    vim.api.nvim_set_hl(0, name, { default = true, link = defined[1] or choices[#choices] })
  end
  for _, name in ipairs({ "Add", "AddText", "Delete", "DeleteText" }) do
    derive_tint("CodePreview" .. name)
  end
end

return M
