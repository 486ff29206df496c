-- Answers about the open files.
local compat = require("code_preview.compat")
local editor = require("code_preview.editor")
local privacy = require("code_preview.context.privacy")
local state = require("code_preview.state")

local M = {}

local SEVERITIES = { "Error", "Warning", "Info", "Hint" }

---@param buf integer
---@param row integer
---@param column integer
---@return { line: integer, character: integer }
local function position(buf, row, column)
  local line = vim.api.nvim_buf_get_lines(buf, row, row + 1, false)[1]
  return { line = row, character = line and compat.utf16_length(line, column) or column }
end

---@param path? string
---@return table[]
function M.diagnostics(path)
  local by_buffer, files = {}, {}
  for _, found in ipairs(vim.diagnostic.get()) do
    local buf = found.bufnr or 0
    if by_buffer[buf] == nil then
      local shared = vim.api.nvim_buf_is_valid(buf) and privacy.shared_name(buf)
      local wanted = shared and (not path or editor.file_path(buf) == path)
      by_buffer[buf] = wanted and { name = shared, diagnostics = {} } or false
      files[#files + 1] = by_buffer[buf] or nil
    end
    if by_buffer[buf] then
      table.insert(by_buffer[buf].diagnostics, {
        message = found.message,
        severity = SEVERITIES[found.severity] or "Error",
        range = {
          start = position(buf, found.lnum, found.col),
          ["end"] = position(buf, found.end_lnum or found.lnum, found.end_col or found.col),
        },
        source = found.source and tostring(found.source),
        code = found.code and tostring(found.code),
      })
    end
  end
  return files
end

---@return table[]
function M.open_editors()
  local tabs = {}
  local region = state.selection.region
  -- From the agent's terminal, the active file is the one that the user was last in.
  local active = editor.file_path(0) and vim.api.nvim_get_current_buf() or region and region.buf
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local path = vim.bo[buf].buflisted and privacy.shared_name(buf)
    if path then
      table.insert(tabs, {
        name = path,
        isActive = buf == active,
        languageId = vim.bo[buf].filetype,
        isDirty = vim.bo[buf].modified,
      })
    end
  end
  return tabs
end

---@param path string
---@return table?
function M.state_of(path)
  local buf = editor.loaded_buffer(path)
  return buf and { filePath = path, isDirty = vim.bo[buf].modified }
end

---Whether the file is newer than its buffer. A :write would then stop at a question.
---@param buf integer
---@return boolean
local function changed_on_disk(buf)
  local probe = vim.api.nvim_create_autocmd("FileChangedShell", {
    buffer = buf,
    callback = function()
      vim.v.fcs_choice = ""
      vim.b[buf].code_preview_outdated = vim.v.fcs_reason ~= "deleted"
    end,
  })
  -- A change is reported once, so autocommands.lua takes note of the user's checks as well.
  local ok, failure = pcall(vim.api.nvim_command, "checktime " .. buf)
  vim.api.nvim_del_autocmd(probe)
  assert(ok, failure)
  return vim.b[buf].code_preview_outdated == true
end

---@param path string
---@return code_preview.Reply
function M.save(path)
  local buf = editor.loaded_buffer(path)
  if not buf then
    return {}
  elseif not vim.bo[buf].modified then
    return { value = { filePath = path, saved = false, message = "No unsaved changes" } }
  elseif vim.bo[buf].readonly then
    return { refused = path .. " is read-only in Neovim" }
  elseif (editor.was_new(buf) and compat.uv.fs_stat(path)) or changed_on_disk(buf) then
    return { refused = path .. " has changed on disk since Neovim read it" }
  end
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("silent write")
  end)
  return { value = { filePath = path, saved = true, message = "Document saved" } }
end

return M
