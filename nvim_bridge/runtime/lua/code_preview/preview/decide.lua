-- Sends the person's decision. The preview stays until the daemon says that it has ended.
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local corrections = require("code_preview.preview.corrections")
local guard = require("code_preview.preview.guard")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local scheduler = require("code_preview.screen.scheduler")

local M = {}

local TURN_ACTIONS = { accept = "keep", reject = "undo", leave = "leave" }

---Turn the fields of a decision into those for a turn's file. Return false if the person cancels.
---@param turn code_preview.OfTurn
---@param name string
---@param fields table
---@return boolean
local function adapt(turn, name, fields)
  fields.turn, fields.name, fields.action = turn.id, turn.name, TURN_ACTIONS[name]
  fields.version = turn.version
  if turn.question and (name == "reject" or (name == "accept" and fields.text)) then
    fields.uncertain = vim.fn.confirm(notices.printable(turn.question), "&Yes\n&No", 2) == 1
    return fields.uncertain
  end
  return true
end

---@param preview code_preview.Preview
---@param name string
---@param fields table
local function send(preview, name, fields)
  if preview.ending then
    notices.warn("too late: this preview is no longer pending")
    return
  elseif
    preview.sent
    or guard.refuses(preview)
    or (preview.turn and not adapt(preview.turn, name, fields))
  then
    return
  end
  preview.sent, preview.refusal = buffers.text(preview), nil
  fields.id, fields.comments = preview.id, comments.list(preview)
  -- The corrections are stored first, as :wqa leaves no time afterwards.
  corrections.save(preview)
  reports.send(preview.turn and "turn/decide" or name, fields)
  scheduler.wake()
end

---@param preview code_preview.Preview
---@param reason? string
function M.reject(preview, reason)
  send(preview, "reject", { reason = reason ~= "" and reason or nil })
end

---Act on a closed window. That rejects a proposal, and leaves a turn's file as it is.
---@param preview code_preview.Preview
function M.close(preview)
  if preview.turn then
    local text = buffers.text(preview)
    send(preview, "leave", { text = text ~= preview.new and text or nil })
  else
    M.reject(preview)
  end
end

---@param preview code_preview.Preview
---@param force? boolean Even if the file has changed on disk.
function M.accept(preview, force)
  local text = buffers.text(preview)
  -- An untouched proposal is sent without its text, as the daemon has the very bytes.
  send(preview, "accept", {
    force = force,
    text = text ~= preview.new and text or nil,
    revision = preview.revision,
  })
end

---Send the comments on a turn's file that was closed undecided. They need no decision.
---@param preview code_preview.Preview It has ended.
function M.pass_on_comments(preview)
  local fields = { id = preview.id, comments = comments.list(preview) }
  if preview.turn and not preview.sent and fields.comments[1] then
    adapt(preview.turn, "leave", fields)
    if reports.send("turn/decide", fields) then
      preview.comments = {}
    end
  end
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
  notices.warn((preview.turn and "" or "not accepted: ") .. cause)
end

return M
