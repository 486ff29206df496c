-- Follows the user's selection, and tells the daemon once it has settled.
local compat = require("code_preview.compat")
local privacy = require("code_preview.context.privacy")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

---@class (exact) code_preview.Region
---@field buf integer
---@field kind? string A Visual mode. Without it the region is only the cursor's place.
---@field from integer[] Line and byte, counted from 1.
---@field to integer[]
---@field columns? integer[] The screen columns of a block.

---@class (exact) code_preview.SelectionState
---@field region? code_preview.Region
---@field left_at? integer[] Where the cursor stood when Visual mode ended.
---@field sent? table
---@field latest? table The last selection that was not empty.

local tracked = state.selection

local DEBOUNCE_MILLISECONDS = 100
local MOST_BYTES = 1024 * 1024
local KINDS = { v = "v", V = "V", ["\22"] = "\22", s = "v", S = "V", ["\19"] = "\22" }

---@return code_preview.Region
local function region_here()
  local kind = KINDS[vim.fn.mode()]
  local from = { vim.fn.line("v"), vim.fn.col("v") }
  local to = { vim.fn.line("."), vim.fn.col(".") }
  if from[1] > to[1] or (from[1] == to[1] and from[2] > to[2]) then
    from, to = to, from
  end
  local region = { buf = vim.api.nvim_get_current_buf(), kind = kind, from = from, to = to }
  if kind == "\22" then
    local ends = vim.tbl_map(vim.fn.virtcol, { "v", "." })
    local to_end = vim.fn.winsaveview().curswant == vim.v.maxcol
    region.columns = { math.min(unpack(ends)), to_end and 1e6 or math.max(unpack(ends)) }
  end
  return region
end

---@param region code_preview.Region
---@param lines string[]
---@return string text
---@return integer first_byte Counted from 0.
---@return integer end_byte Just past the last.
local function cut(region, lines)
  local last = lines[#lines]
  local first_byte = region.from[2] - 1
  if not region.kind then
    return "", first_byte, first_byte
  elseif region.kind == "V" then
    return table.concat(lines, "\n"), 0, #last
  end
  local inclusive = vim.o.selection ~= "exclusive"
  local end_byte = region.to[2]
    - 1
    + (inclusive and #(last:match("^.[\128-\191]*", region.to[2]) or "") or 0)
  local parts = vim.list_slice(lines)
  if region.columns then
    local pattern = ([[\%%>%dv.*\%%<%dv.]]):format(region.columns[1] - 1, region.columns[2] + 1)
    for index, line in ipairs(lines) do
      parts[index] = vim.fn.matchstr((line:gsub("%z", "\n")), pattern)
    end
  else
    parts[#parts] = last:sub(1, end_byte)
    parts[1] = parts[1]:sub(first_byte + 1)
  end
  return table.concat(parts, "\n"), first_byte, end_byte
end

---@param region? code_preview.Region
---@return table?
local function describe(region)
  local path = region and vim.api.nvim_buf_is_loaded(region.buf) and privacy.shared_name(region.buf)
  if not (region and path) or region.to[1] > vim.api.nvim_buf_line_count(region.buf) then
    return nil
  end
  local lines = vim.api.nvim_buf_get_lines(region.buf, region.from[1] - 1, region.to[1], true)
  local text, first_byte, end_byte = cut(region, lines)
  local stop = { line = region.to[1] - 1, character = compat.utf16_length(lines[#lines], end_byte) }
  if region.kind and stop.character == 0 and #lines > 1 and lines[#lines] == "" then
    -- An end at a line's first character leaves that line out.
    stop.line = stop.line + 1
  end
  if #text > MOST_BYTES then
    text = text:sub(1, MOST_BYTES):gsub("[\192-\255][\128-\191]*$", "") .. "\n[cut at 1 MiB]"
  end
  return {
    text = text,
    filePath = path,
    fileUrl = vim.uri_from_fname(path),
    selection = {
      start = { line = region.from[1] - 1, character = compat.utf16_length(lines[1], first_byte) },
      ["end"] = stop,
      isEmpty = text == "",
    },
  }
end

---@return table?
function M.current()
  local found = describe(tracked.region)
  if found and found.text ~= "" then
    tracked.latest = found
  end
  return found
end

---@return table?
function M.latest()
  local current = M.current()
  return tracked.latest or current
end

local function send()
  local found = M.current()
  if found and not vim.deep_equal(found, tracked.sent) then
    tracked.sent = found
    reports.send("selection", found)
  end
end

---Note the selection or the cursor's place. A selection outlives Visual mode until the cursor moves,
---since people select and then go to the agent.
function M.on_move()
  -- A terminal's buffer starts as an ordinary one with no name.
  if not state.channel or vim.bo.buftype ~= "" or vim.api.nvim_buf_get_name(0) == "" then
    return
  end
  local region, previous = region_here(), tracked.region
  if not region.kind and previous and previous.kind then
    local place = { region.buf, vim.b.changedtick, unpack(region.to) }
    tracked.left_at = tracked.left_at or place
    if previous.buf == region.buf and vim.deep_equal(place, tracked.left_at) then
      return
    end
  end
  tracked.region, tracked.left_at = region, nil
  timers.start("selection", DEBOUNCE_MILLISECONDS, send)
end

---Read the selection as Visual mode ends, since an operator may be about to change its text.
function M.on_leave_visual()
  M.current()
  M.on_move()
end

return M
