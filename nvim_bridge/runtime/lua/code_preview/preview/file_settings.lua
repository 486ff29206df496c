-- Gives a preview's buffer the file's settings for indenting and commenting.
--
-- No FileType event sets them, since that would also start the user's formatters and servers. They
-- come from the file's open buffer, or else from Neovim's own files for the type and from the text.
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")

local M = {}

-- stylua: ignore
local OPTIONS = {
  "expandtab", "shiftwidth", "softtabstop", "tabstop", "comments", "commentstring", "autoindent",
  "smartindent", "cindent", "cinkeys", "cinoptions", "cinwords", "indentexpr", "indentkeys", "lisp",
}
local SAMPLE_BYTES = 20000

---@type table<string, table<string, any>>
local by_filetype = {}

---@param buf integer
---@return table<string, any>
local function read(buf)
  local values = {}
  for _, name in ipairs(OPTIONS) do
    values[name] = vim.bo[buf][name]
  end
  return values
end

---@return table<string, any>
local function global_options()
  local values = {}
  for name, info in pairs(vim.api.nvim_get_all_options_info()) do
    if info.scope == "global" and vim.fn.exists("+" .. name) == 1 then
      values[name] = vim.go[name]
    end
  end
  return values
end

---Run Neovim's own ftplugin and indent files in the current buffer. The user's are kept out of
---reach, since one of those may start a language server.
---@param filetype string
local function source_runtime_files(filetype)
  local before = global_options()
  local provider = vim.g.loaded_python3_provider
  vim.opt.runtimepath = { vim.env.VIMRUNTIME }
  -- Python's ftplugin would otherwise look for an interpreter, which can take a second.
  vim.g.loaded_python3_provider = provider or 0
  -- A type's Lua file may need a parser that is now out of reach, and none of the options does.
  local command = "silent! runtime! ftplugin/%s.vim ftplugin/%s.lua indent/%s.vim indent/%s.lua"
  vim.cmd((command:gsub("%%s", filetype)))
  -- Some of these files set global options too, as Python's does 'wildignore'.
  for name, value in pairs(before) do
    if vim.go[name] ~= value then
      vim.go[name] = value
    end
  end
  vim.g.loaded_python3_provider = provider
end

---@param filetype string
---@return table<string, any>
local function defaults(filetype)
  if not by_filetype[filetype] and filetype:find("^[%w_]+$") then
    editor.quietly(function()
      local scratch = vim.api.nvim_create_buf(false, true)
      vim.bo[scratch].filetype = filetype
      vim.api.nvim_buf_call(scratch, function()
        source_runtime_files(filetype)
      end)
      by_filetype[filetype] = read(scratch)
      vim.api.nvim_buf_delete(scratch, { force = true })
    end)
  end
  return by_filetype[filetype] or {}
end

---@param text string
---@return string?
local function first_indent(text)
  return text:sub(1, SAMPLE_BYTES):match("[^ \n]\n+([ \t]+)[^ \t*]")
end

---@param buf integer It has its 'filetype'.
---@param preview code_preview.Diff
local function apply(buf, preview)
  local open = editor.loaded_buffer(preview.path)
  local options = vim.bo[buf]
  for name, value in pairs(open and read(open) or defaults(options.filetype)) do
    options[name] = value
  end
  local indent = not open and (first_indent(preview.old) or first_indent(preview.new))
  if indent then
    options.expandtab = not indent:find("\t")
    options.softtabstop = -1
    options.shiftwidth = options.expandtab and #indent or 0
  end
end

---@param buf integer It has its 'filetype'.
---@param preview code_preview.Diff
function M.apply(buf, preview)
  notices.attempt(apply, buf, preview)
end

return M
