-- The status column: a letter for a new diagnostic, old and new line number, and a sign.
local hunks = require("code_preview.preview.hunks")
local language_servers = require("code_preview.language_servers")
local lookup = require("code_preview.preview.lookup")

local M = {}

M.OPTION = "%!v:lua.require'code_preview.view.inline.gutter'.column()"
M.FOLD_TEXT = "v:lua.require'code_preview.view.inline.gutter'.fold_text()"

---@param preview code_preview.Diff
---@return integer
local function digits(preview)
  return #tostring(math.max(#preview.old_starts - 1, vim.api.nvim_buf_line_count(preview.buf), 10))
end

---@param preview code_preview.Diff
---@param old? integer
---@param new? integer
---@param sign string
---@return string
function M.text(preview, old, new, sign)
  local cell = "%" .. digits(preview) .. "s"
  return (" " .. cell .. " " .. cell .. " %s "):format(old or "", new or "", sign)
end

---Colour a row's text, and put the letter for a new diagnostic into its first cell.
---@param group string
---@param text string
---@param letter? string
---@param letter_group? string
---@return string
local function row(group, text, letter, letter_group)
  return ("%%#%s#%s%%#%s#%s"):format(letter_group or group, letter or " ", group, text:sub(2))
end

---@return string
function M.column()
  local win = vim.g.statusline_winid
  local preview = lookup.in_buffer(vim.api.nvim_win_get_buf(win))
  if not (preview and preview.hunks) then
    return ""
  end
  local line = vim.v.lnum
  local fold_end = vim.api.nvim_win_call(win, function()
    return vim.fn.foldclosedend(line)
  end)
  local old = hunks.old_line(preview.hunks, line)
  if fold_end ~= -1 then
    local blank = M.text(preview, nil, nil, " ")
    return row("Folded", blank, language_servers.sign(preview, line, fold_end))
  elseif vim.v.virtnum < 0 or preview.hunks_of == "" then
    return row("LineNr", M.text(preview, nil, nil, " "))
  end
  local first = vim.v.virtnum == 0
  local text = M.text(preview, first and old or nil, first and line or nil, old and " " or "+")
  return row(
    old and "LineNr" or "CodePreviewAdded",
    text,
    language_servers.sign(preview, line, line)
  )
end

---@return string
function M.fold_text()
  return ("⋯ %d unchanged lines "):format(vim.v.foldend - vim.v.foldstart + 1)
end

return M
