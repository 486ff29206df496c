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

---A fifth of one colour in another.
---@param colour integer
---@param paper integer
---@return integer
local function wash(colour, paper)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local own, under = math.floor(colour / unit) % 256, math.floor(paper / unit) % 256
    mixed = mixed + math.floor((own + 4 * under) / 5) * unit
  end
  return mixed
end

---Many schemes give the diff groups a foreground, which would paint over the syntax colours or,
---being meant for filler lines, be unreadable. So code is drawn with the background alone.
---@param name string
local function derive_tint(name)
  local group, paper = resolved(name), resolved("Normal").bg
  if group.bg and not group.reverse then
    group.fg, group.bold, group.nocombine = nil, nil, nil
  elseif group.fg and paper and not group.reverse then
    group.bg, group.bold = wash(group.fg, paper), nil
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
