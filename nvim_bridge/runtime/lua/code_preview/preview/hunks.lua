-- The difference between the original and the proposal as it now stands.
local compat = require("code_preview.compat")

local M = {}

---@param text string Each line ends in LF.
---@return string[]
function M.split(text)
  local lines, from = {}, 1
  while from <= #text do
    local stop = text:find("\n", from, true) or #text + 1
    lines[#lines + 1] = text:sub(from, stop - 1)
    from = stop + 1
  end
  return lines
end

---Where each line starts, and then where a further one would. Cheaper than making the lines.
---@param text string Each line ends in LF.
---@return integer[] starts
---@return integer longest
function M.line_starts(text)
  local starts, from, longest = { 1 }, 1, 0
  while from <= #text do
    local stop = text:find("\n", from, true) or #text + 1
    longest = math.max(longest, stop - from)
    from = stop + 1
    starts[#starts + 1] = from
  end
  return starts, longest
end

---@param old string
---@param new string
---@return code_preview.Hunk[]
function M.between(old, new)
  local found = compat.diff(old, new, { result_type = "indices", indent_heuristic = true })
  return vim.tbl_map(function(hunk)
    return {
      old_start = hunk[2] == 0 and hunk[1] + 1 or hunk[1],
      old_count = hunk[2],
      new_start = hunk[4] == 0 and hunk[3] + 1 or hunk[3],
      new_count = hunk[4],
    }
  end, found --[[@as integer[][] ]])
end

---@param hunks code_preview.Hunk[]
---@return integer added
---@return integer removed
function M.totals(hunks)
  local added, removed = 0, 0
  for _, hunk in ipairs(hunks) do
    added, removed = added + hunk.new_count, removed + hunk.old_count
  end
  return added, removed
end

---The last hunk that starts at or before a line of one side.
---@param hunks code_preview.Hunk[]
---@param side "old"|"new"
---@param line integer
---@return code_preview.Hunk?
function M.last_before(hunks, side, line)
  local start = side .. "_start"
  local low, high = 0, #hunks
  while low < high do
    local middle = math.ceil((low + high) / 2)
    if hunks[middle][start] <= line then
      low = middle
    else
      high = middle - 1
    end
  end
  return hunks[low]
end

---The original's number for a line of the proposal, or nil for an added line.
---@param hunks code_preview.Hunk[]
---@param line integer
---@return integer?
function M.old_line(hunks, line)
  local hunk = M.last_before(hunks, "new", line)
  if not hunk then
    return line
  end
  local past = line - hunk.new_start - hunk.new_count
  return past >= 0 and hunk.old_start + hunk.old_count + past or nil
end

---The same, but an added line gets the number of the line that it stands in place of, or before.
---@param hunks code_preview.Hunk[]
---@param line integer
---@return integer
function M.nearest_old_line(hunks, line)
  local hunk = M.last_before(hunks, "new", line)
  local within = hunk and math.min(line - hunk.new_start, math.max(hunk.old_count - 1, 0))
  return M.old_line(hunks, line) or assert(hunk).old_start + within
end

---The lines on which the cursor is "in" a hunk. For an empty side, that is the line after it.
---@param hunk code_preview.Hunk
---@param side "old"|"new"
---@param line_count integer
---@return integer first
---@return integer last
function M.span(hunk, side, line_count)
  local first = math.min(hunk[side .. "_start"], line_count)
  return first, first + math.max(hunk[side .. "_count"], 1) - 1
end

return M
