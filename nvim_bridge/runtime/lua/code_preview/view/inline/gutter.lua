-- The status column: old line number, new line number, and a sign.
local hunks = require("code_preview.preview.hunks")
local lookup = require("code_preview.preview.lookup")

local M = {}

M.OPTION = "%!v:lua.require'code_preview.view.inline.gutter'.column()"
M.FOLD_TEXT = "v:lua.require'code_preview.view.inline.gutter'.fold_text()"

---@param preview code_preview.Preview
---@return integer
local function digits(preview)
  return #tostring(math.max(#preview.old_starts - 1, vim.api.nvim_buf_line_count(preview.buf), 10))
end

---@param preview code_preview.Preview
---@param old? integer
---@param new? integer
---@param sign string
---@return string
function M.text(preview, old, new, sign)
  local cell = "%" .. digits(preview) .. "s"
  return (" " .. cell .. " " .. cell .. " %s "):format(old or "", new or "", sign)
end

---@return string
function M.column()
  local win = vim.g.statusline_winid
  local preview = lookup.in_buffer(vim.api.nvim_win_get_buf(win))
  if not (preview and preview.hunks) then
    return ""
  end
  local line = vim.v.lnum
  local folded = vim.api.nvim_win_call(win, function()
    return vim.fn.foldclosed(line) ~= -1
  end)
  local old = hunks.old_line(preview.hunks, line)
  if folded or vim.v.virtnum < 0 or preview.hunks_of == "" then
    return (folded and "%#Folded#" or "%#LineNr#") .. M.text(preview, nil, nil, " ")
  end
  local first = vim.v.virtnum == 0
  local text = M.text(preview, first and old or nil, first and line or nil, old and " " or "+")
  return (old and "%#LineNr#" or "%#CodePreviewAdded#") .. text
end

---@return string
function M.fold_text()
  return ("⋯ %d unchanged lines "):format(vim.v.foldend - vim.v.foldstart + 1)
end

return M
