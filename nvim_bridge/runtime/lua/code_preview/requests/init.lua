-- Shows the commands, plans and questions that agents wait for.
--
-- A request has one buffer (buffer.lua; form.lua for questions), and one request at a time has a
-- window (window.lua). That window never takes the cursor unasked, and acts.lua decides a request
-- only from inside it. So no key that was meant for something else can approve one. A command is
-- approved only with its end in sight (paging.lua).
--
-- This file keeps the list that the daemon sends. The other files load when a request comes.
local activity = require("code_preview.screen.activity")
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")

local M = {}

---@class (exact) code_preview.Question
---@field text string
---@field header string
---@field options { label: string, description: string }[]
---@field multiple boolean
---@field chosen? table<string, true?> By label.
---@field own_words? string

---A ShownRequest of protocol/request.py, and what the user has done with it.
---@class (exact) code_preview.ShownRequest
---@field id string
---@field kind "command"|"plan"|"question"|"permission"
---@field text string
---@field brief string
---@field owner string
---@field short_owner string
---@field title string
---@field acts { act: string, label: string }[]
---@field session? string
---@field session_pid? integer
---@field details { label: string, text: string }[]
---@field warnings string[]
---@field questions code_preview.Question[]
---@field comments code_preview.Comment[]
---@field buf? integer
---@field win? integer
---@field is_asked_for? boolean
---@field is_parked? boolean The user closed its window, so it waits to be asked for.
---@field is_announced? boolean
---@field was_entered? boolean
---@field sent? string The act that the daemon has yet to confirm.
---@field ending? string What has become of it, in words.
---@field is_decided_here? boolean

---@return code_preview.ShownRequest[] requests Oldest first.
function M.pending()
  return vim.tbl_filter(function(request)
    return not request.ending
  end, state.requests)
end

---@param field "id"|"buf"
---@param value string|integer|nil
---@return code_preview.ShownRequest?
local function with(field, value)
  local found = vim.tbl_filter(function(request)
    return value ~= nil and request[field] == value
  end, state.requests)
  -- One that has moved to another Neovim and back is listed twice.
  return found[#found]
end

---@return code_preview.ShownRequest?
function M.under_cursor()
  return with("buf", vim.api.nvim_get_current_buf())
end

---@param request code_preview.ShownRequest
---@return string
function M.label(request)
  return ("%s %s: %s"):format(request.short_owner, request.title, request.brief)
end

---Take the cursor to a request, because the user has asked for it.
---@param id string
---@return boolean is_pending
function M.open(id)
  local request = with("id", id)
  if not request or request.ending then
    return false
  end
  request.is_asked_for = true
  scheduler.wake()
  return true
end

---Take the parts of a Sync of protocol/editor.py that concern requests.
---@param message table
function M.hear(message)
  for _, ended in ipairs(message.ended) do
    local request = with("id", ended.id)
    if request then
      request.ending = request.ending or "It has moved to another Neovim"
      request.is_decided_here = ended.applied
        or (request.sent == "refuse" and ended.ending == "rejected")
        or request.sent == "hand_back"
    end
  end
  for _, ending in ipairs(message.endings) do
    local request = with("id", ending.id)
    if request then
      request.ending = ending.text
    end
  end
  for _, notice in ipairs(message.notices) do
    local request = with("id", notice.id)
    if request then
      request.sent = nil
      notices.warn(notice.text)
    end
  end
  for _, request in ipairs(message.requests) do
    request.comments = {}
    table.insert(state.requests, request)
  end
end

---End every request, since the daemon has gone.
function M.lose_all()
  for _, request in ipairs(M.pending()) do
    request.ending = "The daemon has gone; answer in the agent itself"
  end
end

---Whether a request is on the screen, in front of the user.
---@param id string
---@return boolean
function M.is_looked_at(id)
  local request = with("id", id)
  return request ~= nil
    and editor.shows(request.win, request.buf)
    and vim.tbl_contains(vim.api.nvim_tabpage_list_wins(0), request.win)
    and activity.is_attended()
end

---The terminal that has the cursor, as a FocusedTerminal of protocol/editor.py.
---@return table?
function M.focused_terminal()
  local viewer = state.viewers[vim.api.nvim_get_current_buf()]
  local pid = vim.b.terminal_job_pid
  return (viewer and viewer.name and { session = viewer.name }) or (pid and { pid = pid }) or nil
end

return M
