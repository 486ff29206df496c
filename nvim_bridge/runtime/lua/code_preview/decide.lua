-- Sends the person's decision. The preview stays until the daemon says that it has ended.
local comments = require("code_preview.comments")
local daemon = require("code_preview.daemon")
local notices = require("code_preview.notices")
local proposal = require("code_preview.proposal")
local queue = require("code_preview.queue")

local M = {}

---@param preview code_preview.Preview
---@param name string
---@param fields table
local function send(preview, name, fields)
  if preview.ending then
    notices.warn("too late: this preview is no longer pending")
    return
  elseif preview.sent then
    return
  end
  preview.sent, preview.refusal = proposal.text(preview), nil
  fields.id, fields.comments = preview.id, comments.list(preview)
  daemon.report(name, fields)
  queue.wake()
end

---@param preview code_preview.Preview
---@param reason? string
function M.reject(preview, reason)
  send(preview, "reject", { reason = reason ~= "" and reason or nil })
end

---@param preview code_preview.Preview
---@param force? boolean Even if the file has changed on disk.
function M.accept(preview, force)
  local text = proposal.text(preview)
  if text == preview.new then
    -- The daemon has the very bytes.
    send(preview, "accept", { force = force })
  elseif text == preview.old then
    notices.say("every change was dropped, so the proposal is rejected")
    M.reject(preview)
  else
    send(preview, "accept", { force = force, text = text })
  end
end

---The daemon would not have it: the preview waits again, on screen.
---@param preview code_preview.Preview
---@param cause string
function M.refused(preview, cause)
  preview.sent, preview.refusal, preview.parked = nil, cause, false
  if not proposal.is_loaded(preview.buf) then
    proposal.wipe(preview.buf)
    preview.buf = nil
  end
  notices.warn("not accepted: " .. cause)
end

return M
