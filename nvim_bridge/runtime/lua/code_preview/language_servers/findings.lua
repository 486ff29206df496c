-- Tells the diagnostics that a proposal brings from those that the file already had.
--
-- A diagnostic is old if the baseline has one with the same code and message, on the same line or
-- among the lines that its hunk replaced. Old ones become hints, and new ones get a label.
local buffers = require("code_preview.preview.buffers")
local hunks = require("code_preview.preview.hunks")

local M = {}

local HINT = 4

---@class (exact) code_preview.Findings
---@field labelled lsp.Diagnostic[] All of them, as they are to be shown.
---@field new lsp.Diagnostic[] In the server's own words.
---@field has_unknown boolean Some could be either, since the baseline is in doubt.

---@param item lsp.Diagnostic
---@return string
local function identity(item)
  -- A message may name a line, and lines move.
  return tostring(item.code) .. " " .. item.message:gsub("%f[%w]%d+", "")
end

---The first and last old lines that a line of the proposal stands for.
---@param all code_preview.Hunk[]
---@param line integer
---@return integer first
---@return integer last
local function old_span(all, line)
  local unchanged = hunks.old_line(all, line)
  for _, hunk in ipairs(unchanged and {} or all) do
    if line < hunk.new_start + hunk.new_count then
      return hunk.old_start, hunk.old_start + hunk.old_count - 1
    end
  end
  assert(unchanged)
  return unchanged, unchanged
end

---Remove the first of the lines that lies in a span, so that one old diagnostic excuses only one.
---@param lines integer[]
---@param first integer
---@param last integer
---@return boolean found
local function take(lines, first, last)
  for index, line in ipairs(lines) do
    if first <= line and line <= last then
      table.remove(lines, index)
      return true
    end
  end
  return false
end

---Whether it says that a module cannot be imported which the same patch creates. Pyright looks for
---modules only on the disk.
---@param preview code_preview.Diff
---@param item lsp.Diagnostic
---@return boolean
local function misses_created_file(preview, item)
  local name = item.message:match('^Import ".-([^."]+)" could not be resolved')
    or item.message:match('^"(.-)" is unknown import symbol')
  for _, other in ipairs(name and preview.patch_files or {}) do
    local module = vim.fn.fnamemodify(other.path, ":r"):gsub("/__init__$", "")
    if other.status == "created" and vim.fs.basename(module) == name then
      return true
    end
  end
  return false
end

---@param preview code_preview.Diff
---@param items lsp.Diagnostic[] The report on the preview's text as it stands.
---@param baseline lsp.Diagnostic[]
---@param is_doubted? boolean Then only what is on a changed line is known to be new.
---@return code_preview.Findings
function M.sort(preview, items, baseline, is_doubted)
  local all = buffers.hunks(preview)
  local old_lines = vim.defaulttable(function()
    return {}
  end)
  for _, item in ipairs(baseline) do
    table.insert(old_lines[identity(item)], item.range.start.line + 1)
  end
  local found = { labelled = {}, new = {}, has_unknown = false }
  for index, item in ipairs(items) do
    local line = item.range.start.line + 1
    local shown = vim.tbl_extend("force", item, {})
    if take(old_lines[identity(item)], old_span(all, line)) then
      shown.severity = HINT
    elseif misses_created_file(preview, item) then
      shown.severity = HINT
      shown.message = item.message .. " (this patch creates it)"
    elseif is_doubted and hunks.old_line(all, line) then
      found.has_unknown = true
    else
      shown.message = "[new] " .. item.message
      table.insert(found.new, item)
    end
    found.labelled[index] = shown
  end
  return found
end

return M
