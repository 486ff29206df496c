-- Keeps a key that was meant for another window from deciding a preview.
--
-- A preview that takes the cursor unasked is guarded for a moment: nobody has read it yet, so no
-- command decides it. Only a pass of the scheduler lifts the guard, and no pass runs in the middle
-- of a command. So what counts is when a command was begun, however slowly it is finished.
local buffers = require("code_preview.preview.buffers")
local notices = require("code_preview.screen.notices")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

local GUARD_MILLISECONDS = 300

---@param preview code_preview.Diff It has just taken the cursor.
function M.raise(preview)
  preview.guarded_until = timers.now() + GUARD_MILLISECONDS
end

---Whether a decision must be dropped, since a key came too soon. If so, the user is told.
---@param preview code_preview.Diff
---@return boolean
function M.refuses(preview)
  local raised_at = (preview.guarded_until or math.huge) - GUARD_MILLISECONDS
  local is_too_soon = state.key_at > raised_at
  if is_too_soon then
    notices.warn("nothing was decided or saved: a preview had only just opened")
  end
  return is_too_soon
end

---Let a guarded preview whose window or buffer was closed be shown again later.
---@param preview code_preview.Diff
function M.set_aside(preview)
  if not buffers.is_loaded(preview.buf) then
    buffers.wipe(preview.buf)
    preview.buf = nil
  end
end

---Lift each guard whose time is up, and see that a pass follows for the others.
function M.lift_if_due()
  for _, preview in ipairs(vim.list_extend({ state.review and state.review.file }, state.previews)) do
    local left = (preview.guarded_until or 0) - timers.now()
    if left > 0 then
      timers.start("guard", left, scheduler.wake)
    else
      preview.guarded_until = nil
    end
  end
end

return M
