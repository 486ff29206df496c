-- Finds the changed words within a hunk's lines.
local hunks = require("code_preview.preview.hunks")

local M = {}

---Byte ranges by line: each from its first byte, counted from 0, to just past its last.
---@alias code_preview.Spans table<integer, integer[][]>

local MOST_BYTES = 50000

---@param lines string[]
---@return string joined One token a line.
---@return integer[][] places Each token's line, start and end.
local function tokenize(lines)
  local tokens, places = {}, {}
  for number, line in ipairs(lines) do
    local at = 1
    while at <= #line do
      local token = line:match("^[%w_]+", at)
        or line:match("^%s+", at)
        or line:match("^.[\128-\191]*", at)
      tokens[#tokens + 1], places[#places + 1] = token, { number, at - 1, at - 1 + #token }
      at = at + #token
    end
    tokens[#tokens + 1], places[#places + 1] = "", { number, #line, #line }
  end
  return table.concat(tokens, "\n") .. "\n", places
end

---@param spans code_preview.Spans
---@param lines string[]
---@param place integer[]
local function add(spans, lines, place)
  local number, from, to = unpack(place)
  spans[number] = spans[number] or {}
  local last = spans[number][#spans[number]]
  if last and not lines[number]:sub(1, last[2]):find("%S") and to > from then
    -- A highlighted word says more without the indentation before it.
    last[1], last[2] = from, to
  elseif last and not lines[number]:sub(last[2] + 1, from):find("%S") then
    last[2] = to
  elseif to > from then
    table.insert(spans[number], { from, to })
  end
end

---Drop the spans of a line that changed almost whole. They would say less than its own colour.
---@param spans code_preview.Spans
---@param lines string[]
---@return code_preview.Spans
local function without_rewrites(spans, lines)
  for number, list in pairs(spans) do
    local unchanged = #lines[number]:gsub("%s", "")
    local whole = unchanged
    for _, span in ipairs(list) do
      unchanged = unchanged - #lines[number]:sub(span[1] + 1, span[2]):gsub("%s", "")
    end
    if unchanged < whole / 4 then
      spans[number] = nil
    end
  end
  return spans
end

---@param old string[]
---@param new string[]
---@return code_preview.Spans old
---@return code_preview.Spans new
function M.compare(old, new)
  local old_spans, new_spans = {}, {}
  if #old == 0 or #new == 0 or #table.concat(old) + #table.concat(new) > MOST_BYTES then
    return old_spans, new_spans
  end
  local old_tokens, old_places = tokenize(old)
  local new_tokens, new_places = tokenize(new)
  for _, change in ipairs(hunks.between(old_tokens, new_tokens)) do
    for index = change.old_start, change.old_start + change.old_count - 1 do
      add(old_spans, old, old_places[index])
    end
    for index = change.new_start, change.new_start + change.new_count - 1 do
      add(new_spans, new, new_places[index])
    end
  end
  return without_rewrites(old_spans, old), without_rewrites(new_spans, new)
end

return M
