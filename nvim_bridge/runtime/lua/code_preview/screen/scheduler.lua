-- The one queue through which the screen changes. Anything may wake it; nothing re-enters it.
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

local function pass()
  -- A frame below this one means that some other code is running the event loop.
  local nested = debug.getinfo(2, "l") ~= nil
  if state.reconciling then
    return timers.start("pass", 50, pass)
  end
  state.reconciling = true
  local ok, result = xpcall(require("code_preview.screen.reconcile"), debug.traceback, nested)
  state.reconciling = false
  if not ok then
    error(result, 0)
  elseif result then
    timers.start("pass", result, pass)
  end
end

function M.wake()
  vim.schedule(pass)
end

return M
