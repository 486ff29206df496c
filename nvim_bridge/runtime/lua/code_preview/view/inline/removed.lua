-- Draws a hunk's removed lines as virtual lines.
--
-- Neovim neither wraps virtual lines nor scrolls through more of them than the window has rows.
-- So they are wrapped here, and a tall block shows a slice of its rows, which scroll.lua moves.
local buffers = require("code_preview.preview.buffers")
local gutter = require("code_preview.view.inline.gutter")
local notices = require("code_preview.screen.notices")

local M = {}

---@class (exact) code_preview.Block
---@field hunk code_preview.Hunk
---@field rows integer[][] Each row's line in the hunk, and its first and last byte.
---@field room integer How many rows the block may take.
---@field offset integer How many rows are scrolled out of sight.
---@field width integer
---@field spans? code_preview.Spans Set once the block has been near the screen.
---@field mark? integer
---@field heading? string[][][] Virtual lines to draw above its rows.

---@param character string
---@param tabstop integer
---@param column integer
---@return integer
local function cells(character, tabstop, column)
  if character == "\t" then
    return tabstop - column % tabstop
  elseif #character == 1 then
    return character:find("[ -~]") and 1 or 4
  end
  return vim.fn.strdisplaywidth(character)
end

---Whether each byte takes one cell. LuaJIT compiles this loop, and no pattern.
---@param text string
---@return boolean
local function is_plain(text)
  for at = 1, #text do
    local byte = text:byte(at)
    if byte < 32 or byte > 126 then
      return false
    end
  end
  return true
end

---@param rows integer[][]
---@param index integer
---@param line string
---@param width integer
---@param tabstop integer
local function wrap(rows, index, line, width, tabstop)
  local from, column = 1, 0
  if is_plain(line) then
    while #line - from >= width do
      rows[#rows + 1] = { index, from, from + width - 1 }
      from = from + width
    end
  elseif #line * math.max(tabstop, 4) > width then
    local at = 1
    for character in line:gmatch(".[\128-\191]*") do
      if column + cells(character, tabstop, column) > width then
        rows[#rows + 1] = { index, from, at - 1 }
        from = at
        column = 0
      end
      at, column = at + #character, column + cells(character, tabstop, column)
    end
  end
  rows[#rows + 1] = { index, from, #line }
end

---@param preview code_preview.Diff
---@param hunk code_preview.Hunk
---@param size { width: integer, height: integer, tabstop: integer }
---@return code_preview.Block
function M.block(preview, hunk, size)
  local rows = {}
  for index = 1, hunk.old_count do
    wrap(
      rows,
      index,
      buffers.old_line(preview, hunk.old_start + index - 1),
      size.width,
      size.tabstop
    )
  end
  return {
    hunk = hunk,
    rows = rows,
    room = math.max(size.height - 3, 3),
    offset = 0,
    width = size.width,
  }
end

---@param block code_preview.Block
---@return integer
function M.last_offset(block)
  -- A slice gives a row at each end to saying what lies beyond.
  return #block.rows > block.room and #block.rows - (block.room - 2) or 0
end

---@param chunks string[][]
---@param text string
---@param group string
---@param column integer
---@param tabstop integer
---@return integer column
local function append(chunks, text, group, column, tabstop)
  local shown = ""
  for piece, tab in text:gmatch("([^\t]*)(\t?)") do
    shown = shown .. (piece:find("[^ -~]") and notices.printable(piece) or piece)
    if tab ~= "" then
      shown = shown .. (" "):rep(tabstop - (column + vim.api.nvim_strwidth(shown)) % tabstop)
    end
  end
  chunks[#chunks + 1] = shown ~= "" and { shown, group } or nil
  return column + vim.api.nvim_strwidth(shown)
end

---@param preview code_preview.Diff
---@param block code_preview.Block
---@param row integer[]
---@param tabstop integer
---@return string[][]
local function chunks_of(preview, block, row, tabstop)
  local index, at, last = unpack(row)
  local number = block.hunk.old_start + index - 1
  local line = buffers.old_line(preview, number)
  local column = 0
  local chunks =
    { { gutter.text(preview, at == 1 and number or nil, nil, "-"), "CodePreviewRemoved" } }
  for _, span in ipairs(block.spans and block.spans[index] or {}) do
    local from, to = math.max(span[1] + 1, at), math.min(span[2], last)
    if from <= to then
      column = append(chunks, line:sub(at, from - 1), "CodePreviewDeleteTint", column, tabstop)
      column = append(chunks, line:sub(from, to), "CodePreviewDeleteTextTint", column, tabstop)
      at = to + 1
    end
  end
  column = append(chunks, line:sub(at, last), "CodePreviewDeleteTint", column, tabstop)
  table.insert(chunks, { (" "):rep(block.width - column), "CodePreviewDeleteTint" })
  return chunks
end

---@param preview code_preview.Diff
---@param block code_preview.Block
---@return string[][][]
function M.lines(preview, block)
  local tabstop = vim.bo[preview.buf].tabstop
  local below = M.last_offset(block) - block.offset
  local clipped = M.last_offset(block) > 0
  local lines = {}
  for index = block.offset + 1, #block.rows - below do
    table.insert(lines, chunks_of(preview, block, block.rows[index], tabstop))
  end
  if clipped then
    local blank = gutter.text(preview, nil, nil, "-")
    local above = block.offset > 0 and ("↑ %d more rows: CTRL-Y, CTRL-U"):format(block.offset)
      or ("%d lines removed"):format(block.hunk.old_count)
    local beneath = below > 0 and ("↓ %d more rows: CTRL-E, CTRL-D"):format(below)
      or "end of the removed lines"
    table.insert(lines, 1, { { blank, "CodePreviewRemoved" }, { above, "CodePreviewWarning" } })
    table.insert(lines, { { blank, "CodePreviewRemoved" }, { beneath, "CodePreviewWarning" } })
  end
  return lines
end

return M
