-- Asks the daemon about turns without blocking, and hands the answer over when a picker or a
-- question may open. That is at once, unless the person has typed on; then it is in their next pause.
local activity = require("code_preview.screen.activity")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

---@class (exact) code_preview.TurnRequest Only the latest one counts.
---@field id integer
---@field at number When it was sent.
---@field take? fun(answer: code_preview.TurnListing) Absent once it has been called, or given up.
---@field answer? code_preview.TurnListing

local PATIENCE_MILLISECONDS = 20000
local RETRY_MILLISECONDS = 50

local function hand_over()
  -- A frame below this one means that some other code is running the event loop.
  local nested = debug.getinfo(2, "l") ~= nil
  local request = assert(state.turn_request)
  local take, answer = request.take, request.answer
  local left = request.at + PATIENCE_MILLISECONDS - timers.now()
  local is_attending = state.key_at <= request.at or activity.until_idle() == 0
  if not take then
    return
  elseif answer and answer.problem then
    notices.warn(answer.problem)
  elseif answer and is_attending and not activity.lock(nested) then
    request.take = nil
    return take(answer)
  elseif left > 0 then
    return timers.start("turn", answer and RETRY_MILLISECONDS or left, hand_over)
  else
    notices.warn(answer and "the turn waits for :CodePreview turn" or "the daemon did not answer")
  end
  request.take = nil
end

---@param fields table An AskTurns of protocol/editor.py, less what is added here.
---@param take fun(answer: code_preview.TurnListing)
function M.ask(fields, take)
  fields.request = (state.turn_request and state.turn_request.id or 0) + 1
  fields.folder = vim.fn.getcwd()
  if reports.send("turn/list", fields) then
    state.turn_request = { id = fields.request, at = timers.now(), take = take }
    timers.start("turn", PATIENCE_MILLISECONDS, hand_over)
  else
    notices.warn("the daemon is not running")
  end
end

---@param answer code_preview.TurnListing
function M.answered(answer)
  if state.turn_request and state.turn_request.id == answer.request then
    state.turn_request.answer = answer
    timers.start("turn", 0, hand_over)
  end
end

return M
