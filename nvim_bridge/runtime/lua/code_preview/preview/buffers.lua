-- A preview's buffers: the proposal, which can be corrected, and the original.
local editor = require("code_preview.editor")
local file_settings = require("code_preview.preview.file_settings")
local hunks = require("code_preview.preview.hunks")
local kinds = require("code_preview.preview.kinds")
local notices = require("code_preview.screen.notices")

local M = {}

M.PATTERN = "code-preview://*"

-- Tree-sitter parses the whole text, and a syntax file only what is near the screen.
local PARSED_BYTES, HIGHLIGHT_BYTES, HIGHLIGHT_LINE_BYTES = 1024 * 1024, 4 * 1024 * 1024, 10000

---@param buf? integer
---@return boolean
function M.is_loaded(buf)
  return buf ~= nil and vim.api.nvim_buf_is_loaded(buf)
end

---The proposal with its corrections. Each line ends in LF.
---@param preview code_preview.Diff
---@return string
function M.text(preview)
  local buf = preview.buf
  if buf and M.is_loaded(buf) and preview.tick ~= vim.api.nvim_buf_get_changedtick(buf) then
    preview.tick = vim.api.nvim_buf_get_changedtick(buf)
    preview.text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n") .. "\n"
    -- A buffer with no lines reads the same as one with an empty line.
    if preview.text == "\n" and vim.api.nvim_buf_call(buf, vim.fn.wordcount).bytes == 0 then
      preview.text = ""
    end
  end
  return preview.text
end

---@param preview code_preview.Diff
---@return code_preview.Hunk[]
function M.hunks(preview)
  local text = M.text(preview)
  if preview.hunks_of ~= text then
    preview.hunks, preview.hunks_of = hunks.between(preview.old, text), text
  end
  return preview.hunks
end

---@param preview code_preview.Diff
---@param number integer
---@return string
function M.old_line(preview, number)
  return preview.old:sub(preview.old_starts[number], preview.old_starts[number + 1] - 2)
end

---The lines that a hunk removes.
---@param preview code_preview.Diff
---@param hunk code_preview.Hunk
---@return string[]
function M.removed(preview, hunk)
  local starts = assert(preview.old_starts)
  return hunks.split(
    preview.old:sub(starts[hunk.old_start], starts[hunk.old_start + hunk.old_count] - 1)
  )
end

---@param buf integer
---@param lines string[]
local function fill(buf, lines)
  local options = vim.bo[buf]
  -- With undo off, `u` cannot go back to an empty buffer.
  options.modifiable, options.undolevels = true, -1
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  options.undolevels, options.modified = vim.go.undolevels, false
end

---Whether a syntax file may exist. Setting 'syntax' takes a tenth of a small preview's time, even
---where there is nothing to load.
---@param filetype string
---@return boolean
local function has_syntax(filetype)
  local files = ("syntax/%s.* syntax/%s/*"):format(filetype, filetype)
  return filetype:find("%W") ~= nil or vim.api.nvim_get_runtime_file(files, false)[1] ~= nil
end

---@param buf integer
---@param preview code_preview.Diff
local function highlight(buf, preview)
  local filetype = vim.filetype.match({ buf = buf, filename = preview.path })
  if not filetype or preview.plain then
    return
  end
  -- With no FileType event, no formatter takes the buffer up, nor a server of the real file.
  editor.quietly(function()
    vim.bo[buf].filetype = filetype
  end)
  local language = vim.treesitter.language.get_lang(filetype) or filetype
  local large = math.max(#preview.text, #preview.old) > PARSED_BYTES
  local parses = not large and #vim.treesitter.query.get_files(language, "highlights") > 0
  if (parses and pcall(vim.treesitter.start, buf, language)) or not has_syntax(filetype) then
    return
  end
  vim.bo[buf].syntax = filetype
  if large then
    -- Some syntax files read from the first line on.
    vim.api.nvim_buf_call(buf, function()
      vim.cmd("syntax sync clear")
      vim.cmd("syntax sync minlines=20 maxlines=100")
    end)
  end
end

---@param preview code_preview.Diff
---@param role string
---@return integer
local function create(preview, role)
  -- The role comes last, so that no autocommand for "*.zip" or the like matches the name.
  local file = notices.printable(vim.fs.basename(preview.path))
  local name = ("code-preview://%s/%s (%s)"):format(preview.id, file, role)
  return editor.quietly(function()
    for _, other in ipairs(vim.api.nvim_list_bufs()) do
      if vim.api.nvim_buf_get_name(other) == name then
        vim.api.nvim_buf_delete(other, { force = true })
      end
    end
    local buf = vim.api.nvim_create_buf(false, true)
    local options = vim.bo[buf]
    options.buftype, options.undofile, options.modeline = "acwrite", false, false
    vim.api.nvim_buf_set_name(buf, name)
    return buf
  end)
end

---@param lines string[]
---@return boolean
local function has_long_line(lines)
  for _, line in ipairs(lines) do
    if #line > HIGHLIGHT_LINE_BYTES then
      return true
    end
  end
  return false
end

---Put `preview.text` into the proposal's buffer, making that if need be.
---@param preview code_preview.Diff
---@param changed fun()
function M.load(preview, changed)
  local role = kinds.of(preview).words.role
  local buf = preview.buf or create(preview, role)
  local lines = hunks.split(preview.text)
  local starts, longest = hunks.line_starts(preview.old)
  preview.buf = buf
  preview.old_starts = starts
  preview.plain = longest > HIGHLIGHT_LINE_BYTES
    or has_long_line(lines)
    or math.max(#preview.text, #preview.old) > HIGHLIGHT_BYTES
  fill(buf, lines)
  preview.tick = vim.api.nvim_buf_get_changedtick(buf)
  vim.b[buf].code_preview = { id = preview.id, path = preview.path }
  notices.attempt(highlight, buf, preview)
  file_settings.apply(buf, preview)
  vim.api.nvim_buf_attach(buf, false, { on_lines = changed })
end

---@param preview code_preview.Diff
function M.load_original(preview)
  local buf = preview.old_buf or create(preview, "original")
  preview.old_buf = buf
  fill(buf, hunks.split(preview.old))
  vim.bo[buf].modifiable = false
  notices.attempt(highlight, buf, preview)
  file_settings.apply(buf, preview)
end

---@param buf? integer
function M.wipe(buf)
  local function delete()
    if buf and vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
  notices.attempt(delete)
  -- An autocommand's error can leave it standing.
  editor.quietly(delete)
end

return M
