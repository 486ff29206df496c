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
  CodePreviewRead = "Comment",
  CodePreviewUnread = "DiagnosticWarn",
  CodePreviewCurrentFile = "Visual",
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

---Mix a fifth of a colour into the background.
---@param colour integer
---@param background integer
---@return integer
local function mix(colour, background)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local own, under = math.floor(colour / unit) % 256, math.floor(background / unit) % 256
    mixed = mixed + math.floor((own + 4 * under) / 5) * unit
  end
  return mixed
end

---Define the group's "Tint" form, with which code is drawn.
---Many schemes give the diff groups a foreground, which would paint over the syntax colours or,
---being meant for filler lines, be unreadable. So code is drawn with the background alone.
---@param name string
local function derive_tint(name)
  local group, background = resolved(name), resolved("Normal").bg
  if group.bg and not group.reverse then
    group.fg, group.bold, group.nocombine = nil, nil, nil
  elseif group.fg and background and not group.reverse then
    group.bg, group.bold = mix(group.fg, background), nil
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
