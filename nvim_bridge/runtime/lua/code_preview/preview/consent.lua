-- Tells a write that the person asked for, which accepts, from one that a plugin made.
--
-- A preview's buffers are kept unmodified, so that 'autowrite' and most auto-savers pass them by
-- and :qa and :bwipeout just work. A write accepts only while a command that was typed in the
-- preview's own window is running, and only if no function, timer or autocommand made it.
local buffers = require("code_preview.preview.buffers")
local decide = require("code_preview.preview.decide")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")

local M = {}

---@class (exact) code_preview.Consent
---@field typed? boolean A key was typed since the editor was last idle.
---@field typed_cmdline? boolean
---@field mapped? boolean The latest key came from a mapping.
---@field last_key? string
---@field buf? integer The buffer that may be written now.
---@field by_lua? boolean The command is a mapping's Lua function.

local consent = state.consent

local CMD_KEY = vim.api.nvim_replace_termcodes("<Cmd>", true, true, true)
local LUA_KEY = "\128\253g"
-- These write only a modified buffer.
local IF_MODIFIED = { update = 1, xit = 1, exit = 1, wall = 1, wqall = 1, xall = 1 }
-- In a mapping these mean "save my work first", as before a build.
local EVERY_BUFFER = { wall = 1, wqall = 1, xall = 1 }

---@param cmdline string
---@return boolean
local function needs_modified(cmdline)
  while cmdline ~= "" do
    local ok, command = pcall(vim.api.nvim_parse_cmd, cmdline, {})
    if not ok or IF_MODIFIED[command.cmd] then
      return ok and not (consent.mapped and EVERY_BUFFER[command.cmd])
    end
    cmdline = command.nextcmd or ""
  end
  return false
end

function M.withdraw()
  if buffers.is_loaded(consent.buf) then
    vim.bo[consent.buf].modified = false
  end
  consent.buf, consent.by_lua = nil, nil
end

local function on_idle()
  consent.typed = false
  M.withdraw()
end

---@param cmdline string
---@param by_lua? boolean
local function give(cmdline, by_lua)
  if lookup.under_cursor() then
    consent.buf, consent.by_lua = vim.api.nvim_get_current_buf(), by_lua
    vim.bo.modified = needs_modified(cmdline)
    vim.schedule(on_idle)
  end
end

---People map a write onto leaving Insert mode, as an auto-save.
---@param typed string
---@return boolean
local function only_leaves_a_mode(typed)
  local inserting = vim.api.nvim_get_mode().mode:find("^[iR]") ~= nil
  return typed == "\27" or typed == "\3" or (inserting and typed:find("^[%w%p]+$") ~= nil)
end

---@param key string After mappings.
---@param typed? string Before mappings; empty if nobody typed it. Neovim 0.9 does not say.
function M.on_key(key, typed)
  local previous = consent.last_key
  consent.last_key, consent.mapped = key, typed ~= nil and typed ~= key
  M.withdraw()
  if typed ~= "" then
    consent.typed = not (typed and only_leaves_a_mode(typed))
    consent.typed_cmdline = consent.typed
    vim.schedule(on_idle)
  end
  if not consent.typed then
    return
  elseif key == "Z" and previous == "Z" and vim.api.nvim_get_mode().mode == "n" then
    give("xit")
  elseif key == CMD_KEY then
    local mapping = vim.fn.maparg(vim.fn.keytrans(typed or ""), vim.fn.mode())
    give(tostring(mapping):lower():match("<cmd>(.-)<cr>") or "")
  elseif key == LUA_KEY then
    give("", true)
  end
end

function M.on_cmdline_enter()
  consent.typed_cmdline = consent.typed
end

function M.on_cmdline_leave()
  if consent.typed_cmdline and not vim.v.event.abort then
    give(vim.fn.getcmdline())
  end
end

---@param event { buf: integer }
function M.on_write(event)
  local called_by_lua = debug.getinfo(2, "l") ~= nil
  -- Alone on the stack is this autocommand. Entries are joined by "..".
  local called_by_script = vim.fn.expand("<stack>"):find("..", 1, true) ~= nil
  local preview = lookup.in_buffer(event.buf)
  local asked = consent.buf == event.buf
    and not called_by_script
    and (consent.by_lua or not called_by_lua)
  vim.bo[event.buf].modified = false
  if not preview then
    notices.warn("this buffer is left over from a preview that has ended")
  elseif asked then
    decide.accept(preview, vim.v.cmdbang == 1)
  elseif not preview.told_of_auto_write then
    preview.told_of_auto_write = true
    notices.say("an automatic write does not accept; type :w in the preview")
  end
end

return M
