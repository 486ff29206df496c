-- Tells a write that the user asked for, which accepts, from one that a plugin made.
--
-- A preview's buffers are kept unmodified, so that 'autowrite' and most auto-savers pass them by
-- and :qa and :bwipeout just work. A write accepts only while a command that was typed in the
-- preview's own window is running, and only if no function, timer or autocommand made it.
--
-- Neovim 0.9 does not say which keys were typed. There the history shows it for a command line,
-- since only a typed one is added. Of any other write the user is asked.
local buffers = require("code_preview.preview.buffers")
local decide = require("code_preview.preview.decide")
local editor = require("code_preview.editor")
local langmap = require("code_preview.preview.langmap")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")

local M = {}

---@class (exact) code_preview.Consent
---@field typed? boolean A key was typed since the editor was last idle.
---@field typed_cmdline? boolean A typed key opened the command line.
---@field mapped? boolean The latest key came from a mapping.
---@field last_key? string The latest key, as Normal mode reads it.
---@field unsure? boolean Neovim does not say whether the latest key was typed.
---@field was_inserting? boolean A key came in Insert mode since the editor was last idle.
---@field history? integer The number of the newest command line in the history, before this one.
---@field command? string The running command that writes only a modified buffer.
---@field buf? integer The buffer that may be written now.
---@field by_lua? boolean The command is a mapping's Lua function.

local consent = state.consent

local CMD_KEY = vim.api.nvim_replace_termcodes("<Cmd>", true, true, true)
local LUA_KEY = "\128\253g"
-- These write only a modified buffer.
local IF_MODIFIED = { update = 1, xit = 1, exit = 1, wall = 1, wqall = 1, xall = 1 }
-- These mean "save my work" in a mapping, as before a build, and while a file is unsaved.
local EVERY_BUFFER = { wall = 1, wqall = 1, xall = 1 }

---The command in a command line that writes only a modified buffer, if there is one.
---@param cmdline string
---@return string?
local function conditional_write(cmdline)
  while cmdline ~= "" do
    local ok, command = pcall(vim.api.nvim_parse_cmd, cmdline, {})
    if not ok or IF_MODIFIED[command.cmd] then
      return ok and command.cmd or nil
    end
    cmdline = command.nextcmd or ""
  end
end

---End the consent: the command that had it is over.
function M.withdraw()
  if buffers.is_loaded(consent.buf) then
    vim.bo[consent.buf].modified = false
  end
  consent.buf = nil
end

local function on_idle()
  consent.typed = false
  consent.was_inserting = false
  M.withdraw()
end

---Let the command that is about to run write the preview under the cursor.
---@param cmdline string
---@param by_lua? boolean
local function give(cmdline, by_lua)
  if lookup.under_cursor() then
    consent.buf = vim.api.nvim_get_current_buf()
    consent.by_lua = by_lua
    consent.history = vim.fn.histnr(":")
    consent.command = conditional_write(cmdline)
    local saves_work = EVERY_BUFFER[consent.command] and (consent.mapped or editor.unsaved()[1])
    vim.bo.modified = consent.command ~= nil and not saves_work
    vim.schedule(on_idle)
  end
end

---Whether these keys are no save key, whatever is mapped to them. People map a write onto <Esc>,
---or onto text such as "jk" or <CR> in Insert mode, as an auto-save.
---@param typed string
---@param inserting boolean
---@return boolean
local function saves_in_passing(typed, inserting)
  local is_text = not vim.fn.keytrans((typed:gsub("[<%s]", ""))):find("<")
  return typed == "\27" or typed == "\3" or (inserting and is_text)
end

---@param key string After mappings.
---@param typed? string Before mappings; empty if nobody typed it. Neovim 0.9 does not say.
function M.on_key(key, typed)
  local mode = vim.api.nvim_get_mode().mode
  local previous = consent.last_key
  local inserting = mode:find("^[iR]") ~= nil
  consent.last_key = mode == "n" and vim.o.langmap ~= "" and langmap.translate(key) or key
  consent.mapped = typed ~= nil and typed ~= key
  consent.unsure = typed == nil
  consent.was_inserting = consent.was_inserting or inserting
  M.withdraw()
  if typed ~= "" then
    consent.typed = not (typed and saves_in_passing(typed, inserting))
    consent.typed_cmdline = consent.typed
    vim.schedule(on_idle)
  end
  if not consent.typed then
    return
  elseif consent.last_key == "Z" and previous == "Z" and mode == "n" then
    -- Nobody maps an auto-save to ZZ, which closes the window.
    consent.unsure = false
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

---Whether the user means a write that may have come from a mapping or from fed keys.
---@param preview code_preview.Diff
---@return boolean
local function is_confirmed(preview)
  if EVERY_BUFFER[consent.command] then
    return false
  elseif consent.was_inserting or preview.guarded_until then
    -- A prompt here would take their next key, which is meant for the text, as its answer.
    notices.warn("accept? Type :w. Neovim 0.9 cannot tell if that write was yours")
    return false
  end
  local question = ("Accept %s?"):format(notices.printable(preview.display_path))
  return vim.fn.confirm(question, "&Yes\n&No", 2) == 1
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
    local force = vim.v.cmdbang == 1
    local was_typed = not consent.unsure or vim.fn.histnr(":") ~= consent.history
    if was_typed or is_confirmed(preview) then
      decide.accept(preview, force)
    end
  elseif not preview.told_of_auto_write then
    preview.told_of_auto_write = true
    notices.say("an automatic write does not accept; type :w in the preview")
  end
end

return M
