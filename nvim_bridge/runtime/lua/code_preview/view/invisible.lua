-- Highlights the characters in added lines that draw as nothing, or reorder the text around them.
local buffers = require("code_preview.preview.buffers")
local compat = require("code_preview.compat")

local M = {}

local namespace = vim.api.nvim_create_namespace("code_preview.invisible")

-- U+FE0F is left out: it follows many ordinary emoji.
-- stylua: ignore
local RANGES = {
  { 0x00AD, 0x00AD }, { 0x034F, 0x034F }, { 0x061C, 0x061C }, { 0x115F, 0x1160 },
  { 0x17B4, 0x17B5 }, { 0x180B, 0x180F }, { 0x200B, 0x200F }, { 0x2028, 0x202E },
  { 0x2060, 0x206F }, { 0x3164, 0x3164 }, { 0xFE00, 0xFE0E }, { 0xFEFF, 0xFEFF },
  { 0xFFA0, 0xFFA0 }, { 0xFFF9, 0xFFFB }, { 0x1D173, 0x1D17A }, { 0xE0000, 0xE0FFF },
}
-- The first bytes of those ranges in UTF-8.
local LEADS = { "\194", "\205", "\216", "\225", "\226", "\227", "\239", "\240", "\243" }
local CANDIDATE = "()([" .. table.concat(LEADS) .. "][\128-\191]+)"
local MOST_HIGHLIGHTS = 2000

---@param character string
---@return integer?
local function invisible_code(character)
  local code = character:byte() % 2 ^ (7 - #character)
  for index = 2, #character do
    code = code * 64 + character:byte(index) % 64
  end
  for _, range in ipairs(RANGES) do
    if range[1] <= code and code <= range[2] then
      return code
    end
  end
end

---@param buf integer
---@param row integer
---@param column integer
---@param character string
---@param code integer
local function highlight(buf, row, column, character, code)
  -- Neovim spells some of them out by itself, as <202e>; but it joins these two to a neighbour.
  local spelled = vim.fn.strtrans(character) ~= character and code ~= 0x200C and code ~= 0x200D
  vim.api.nvim_buf_set_extmark(buf, namespace, row, column, {
    end_col = column + #character,
    hl_group = "CodePreviewInvisible",
    priority = 300,
  })
  if not spelled then
    -- After the character: one that composes has no column of its own.
    vim.api.nvim_buf_set_extmark(buf, namespace, row, column + #character, {
      virt_text = { { ("<%04x>"):format(code), "CodePreviewInvisible" } },
      virt_text_pos = compat.inline_text and "inline" or "eol",
    })
  end
end

---Whether the text may hold such a character. This search is many times as fast as the pattern.
---@param text string
---@return boolean
local function has_candidate(text)
  for _, lead in ipairs(LEADS) do
    if text:find(lead, 1, true) then
      return true
    end
  end
  return false
end

---@param preview code_preview.Diff
function M.draw(preview)
  local buf = assert(preview.buf)
  local count = 0
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, hunk in ipairs(has_candidate(buffers.text(preview)) and buffers.hunks(preview) or {}) do
    local first = hunk.new_start - 1
    for offset, line in
      ipairs(vim.api.nvim_buf_get_lines(buf, first, first + hunk.new_count, false))
    do
      for position, character in (has_candidate(line) and line or ""):gmatch(CANDIDATE) do
        local code = invisible_code(character)
        count = count + (code and 1 or 0)
        if code and count <= MOST_HIGHLIGHTS then
          highlight(buf, first + offset - 1, tonumber(position) - 1, character, code)
        end
      end
    end
  end
  preview.invisible = count
end

return M
