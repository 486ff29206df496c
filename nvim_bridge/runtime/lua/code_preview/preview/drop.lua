-- Takes hunks, or some of their lines, out of a proposal. It is an ordinary edit, so `u` undoes it.
local buffers = require("code_preview.preview.buffers")
local hunks = require("code_preview.preview.hunks")

local M = {}

local LOOK_AHEAD = 50

---Whether one line looks like an edit of the other: half of it is the same at its two ends.
---@param old string
---@param new string
---@return boolean
local function alike(old, new)
  old, new = vim.trim(old), vim.trim(new)
  local shorter, head, tail = math.min(#old, #new), 0, 0
  while head < shorter and old:byte(head + 1) == new:byte(head + 1) do
    head = head + 1
  end
  while head + tail < shorter and old:byte(-tail - 1) == new:byte(-tail - 1) do
    tail = tail + 1
  end
  return 2 * (head + tail) >= math.max(#old, #new)
end

---Pair each added line with the removed line that it replaces, if there is one.
---@param old string[]
---@param new string[]
---@return { old?: integer, new?: integer }[]
local function align(old, new)
  local rows, next_old = {}, 1
  for index, line in ipairs(new) do
    local match = #old == #new and index or nil
    for candidate = next_old, math.min(#old, next_old + LOOK_AHEAD) do
      match = match or (alike(old[candidate], line) and candidate or nil)
    end
    for skipped = next_old, (match or 0) - 1 do
      table.insert(rows, { old = skipped })
    end
    table.insert(rows, { old = match, new = index })
    next_old = match and match + 1 or next_old
  end
  for rest = next_old, #old do
    table.insert(rows, { old = rest })
  end
  return rows
end

---@class (exact) code_preview.Choice
---@field side "old"|"new" Whose line numbers these are.
---@field first integer
---@field last integer
---@field whole_hunks boolean

---What stands in a hunk's place once the chosen lines are dropped.
---@param preview code_preview.Diff
---@param hunk code_preview.Hunk
---@param choice code_preview.Choice
---@return string[]
local function remainder(preview, hunk, choice)
  local old = buffers.removed(preview, hunk)
  local new_first = hunk.new_start - 1
  local start, count = hunk[choice.side .. "_start"], hunk[choice.side .. "_count"]
  local covered = count == 0 or (choice.first <= start and start + count - 1 <= choice.last)
  if choice.whole_hunks or covered then
    return old
  end
  local new = vim.api.nvim_buf_get_lines(preview.buf, new_first, new_first + hunk.new_count, true)
  local lines = {}
  for _, row in ipairs(align(old, new)) do
    local number = row[choice.side] and start + row[choice.side] - 1
    if number and choice.first <= number and number <= choice.last then
      lines[#lines + 1] = old[row.old]
    else
      lines[#lines + 1] = new[row.new]
    end
  end
  return lines
end

---@param preview code_preview.Diff
---@param choice code_preview.Choice
---@return boolean dropped Whether any change was there.
function M.lines(preview, choice)
  local all = buffers.hunks(preview)
  local dropped = false
  local empty = preview.text == ""
  local buf = assert(choice.side == "old" and preview.old_buf or preview.buf)
  local count = vim.api.nvim_buf_line_count(buf)
  -- From the bottom up, so that the numbers of the hunks above stay true.
  for index = #all, 1, -1 do
    local hunk = all[index]
    local first, last = hunks.span(hunk, choice.side, count)
    if first <= choice.last and choice.first <= last then
      local from = hunk.new_start - 1
      local to = empty and -1 or from + hunk.new_count
      vim.api.nvim_buf_set_lines(preview.buf, from, to, true, remainder(preview, hunk, choice))
      dropped = true
    end
  end
  return dropped
end

return M
