-- Runs the passes through which the screen changes.
--
-- Messages and autocommands only change state.lua and call `wake`. A pass (reconcile.lua) then
-- compares the screen with that state, and is the only code that opens or closes a preview's
-- windows. It is never re-entered, so a user's autocommand cannot start one inside another.
--
-- A pass does nothing while activity.lua finds the editor locked or the user typing. It returns how
-- long to wait, and runs again then. Messages wait for a pass too, in notices.lua.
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
