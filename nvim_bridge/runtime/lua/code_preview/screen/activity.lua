-- Tells what the user is doing, and so what may be done to the screen.
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

-- In these modes, windows other than the current one can come and go unnoticed.
local CALM = { n = true, nt = true, t = true, i = true, R = true }
local ABSENT_MILLISECONDS = 120000

---@return boolean
function M.has_ui()
  return #vim.api.nvim_list_uis() > 0 and not state.suspended
end

---Whether the user is in front of this Neovim. It keeps the focus when they leave the desk.
---@return boolean
function M.is_attended()
  local last_sign = math.max(state.key_at, state.focused_at or -math.huge)
  return not state.unfocused and timers.now() - last_sign < ABSENT_MILLISECONDS
end

---@return boolean
local function text_is_locked()
  -- The lock is checked before the argument, and no window has this id.
  local _, failure = pcall(vim.api.nvim_win_close, -2, false)
  return tostring(failure):find("E5[26][35]") ~= nil
end

---Why no window or buffer may change now.
---@param nested boolean Whether Lua code is waiting below the caller, as in vim.wait or getchar.
---@return string?
function M.lock(nested)
  if vim.v.exiting ~= vim.NIL then
    return "it is exiting"
  elseif vim.fn.getcmdwintype() ~= "" then
    return "the command-line window is open"
  elseif not CALM[vim.api.nvim_get_mode().mode] then
    return "the user is in the middle of a command"
  elseif nested or vim.fn.expand("<stack>") ~= "" or text_is_locked() then
    return "a plugin is waiting for something"
  end
end

---@return boolean
function M.in_terminal()
  return vim.bo.buftype == "terminal"
end

---@return boolean
function M.in_floating_terminal()
  return M.in_terminal() and editor.is_float(0)
end

---Whether the current buffer has unsaved changes, or is a message that git is waiting for. The next
---keys are then likely to be :w, which in a preview would accept. A request counts too, as it has
---the same keys as a preview.
---@return boolean
function M.in_unsaved_work()
  local can_be_written = vim.bo.buftype == "" or vim.bo.buftype == "acwrite"
  local is_message = vim.bo.filetype == "gitcommit" or vim.bo.filetype == "gitrebase"
  local is_at_work = vim.bo.modified or is_message or vim.b.code_preview_request ~= nil
  return can_be_written and is_at_work and not vim.b.code_preview
end

---How long until the user has paused for long enough: 0 for now, nil while they type.
---@return number? milliseconds
function M.until_idle()
  if not vim.startswith(vim.api.nvim_get_mode().mode, "n") or vim.fn.reg_recording() ~= "" then
    return nil
  end
  local unsaved = M.in_unsaved_work() and not state.carry_focus
  local wanted = config.get(unsaved and "unsaved_idle_ms" or "idle_ms")
  return math.max(0, state.key_at + wanted - timers.now())
end

return M
