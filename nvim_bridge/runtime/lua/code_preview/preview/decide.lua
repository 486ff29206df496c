-- Sends the person's decision. The preview stays until the daemon says that it has ended.
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local corrections = require("code_preview.preview.corrections")
local guard = require("code_preview.preview.guard")
local kinds = require("code_preview.preview.kinds")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local scheduler = require("code_preview.screen.scheduler")

local M = {}

---Send a decision that the preview's kind has put together, with the comments.
---@param preview code_preview.Preview
---@param report string
---@param fields table
function M.send(preview, report, fields)
  if preview.ending then
    notices.warn("too late: this preview is no longer pending")
    return
  elseif preview.sent or guard.refuses(preview) then
    return
  end
  preview.sent, preview.refusal = buffers.text(preview), nil
  fields.id, fields.comments = preview.id, comments.list(preview)
  -- The corrections are stored first, as :wqa leaves no time afterwards.
  corrections.save(preview)
  reports.send(report, fields)
  scheduler.wake()
end

---@param preview code_preview.Diff
---@param force? boolean Even if the file has changed on disk.
function M.accept(preview, force)
  kinds.of(preview).accept(preview, force)
end

---@param preview code_preview.Diff
---@param reason? string
function M.reject(preview, reason)
  kinds.of(preview).reject(preview, reason ~= "" and reason or nil)
end

---@param preview code_preview.Preview Its window was closed.
function M.close(preview)
  M.reject(preview)
end

---The daemon refused the decision, so the preview waits again, on screen.
---@param preview code_preview.Preview
---@param cause string
---@param merged? code_preview.Merged What to show in place of the text that was sent.
function M.refused(preview, cause, merged)
  preview.merged = merged and { result = merged, of = preview.sent }
  preview.sent, preview.refusal, preview.parked = nil, cause, false
  if not buffers.is_loaded(preview.buf) then
    buffers.wipe(preview.buf)
    preview.buf = nil
  end
  notices.warn("not accepted: " .. cause)
end

return M
