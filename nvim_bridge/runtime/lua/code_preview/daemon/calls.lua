-- Calls the daemon's methods for changesets, the same that the web page calls, without waiting.
--
-- The daemon answers them in their order. An answer may come while the editor is locked, so its
-- taker only changes the state. One that must ask the person goes through `when_attending`.
local activity = require("code_preview.screen.activity")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

---@class (exact) code_preview.Call
---@field take fun(result: any)
---@field refused fun(problem: string)

local RETRY_MILLISECONDS = 50

---@param method string
---@param params table
---@param take fun(result: any)
---@param refused? fun(problem: string) Without it, the person is told the problem.
function M.send(method, params, take, refused)
  local call = { take = take, refused = refused or notices.warn }
  state.last_call = (state.last_call or 0) + 1
  if
    reports.send("changeset/call", { call = state.last_call, method = method, params = params })
  then
    state.calls[state.last_call] = call
    reports.watch()
  else
    call.refused("the daemon is not running")
  end
end

---@param answer { call: integer, result?: table, problem?: string }
function M.answered(answer)
  local call = state.calls[answer.call]
  state.calls[answer.call] = nil
  if call and answer.problem then
    call.refused(answer.problem)
  elseif call then
    call.take(answer.result)
  end
end

---Refuse every call that is under way, as the daemon has gone.
function M.lose_all()
  for _, id in ipairs(vim.tbl_keys(state.calls)) do
    M.answered({ call = id, problem = "the daemon stopped before it answered" })
  end
end

---Wrap a taker that opens a window or asks a question. It runs as soon as the answer is there,
---unless the person has typed on; then it runs in their next pause. Only the latest one runs.
---@param take fun(result: any, is_late: boolean)
---@return fun(result: any)
function M.when_attending(take)
  local asked_at = timers.now()
  return function(result)
    local function hand_over()
      -- A frame below this one means that some other code is running the event loop.
      local nested = debug.getinfo(2, "l") ~= nil
      local is_late = state.key_at > asked_at
      if activity.lock(nested) or (is_late and activity.until_idle() ~= 0) then
        timers.start("answer", RETRY_MILLISECONDS, hand_over)
      else
        take(result, is_late)
      end
    end
    timers.start("answer", 0, hand_over)
  end
end

return M
