-- Sends the person's decision. The preview stays until the daemon says that it has ended.
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local guard = require("code_preview.preview.guard")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local scheduler = require("code_preview.screen.scheduler")

local M = {}

local TURN_ACTIONS = { accept = "keep", reject = "undo", leave = "leave" }

---Make a decision on a proposal into one on a turn's file. False if the person thinks again.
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
  reports.send(preview.turn and "turn/decide" or name, fields)
  scheduler.wake()
end

---@param preview code_preview.Preview
---@param reason? string
function M.reject(preview, reason)
  send(preview, "reject", { reason = reason ~= "" and reason or nil })
end

---Its window was closed. That rejects a proposal, but is no request to write a file.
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
  if text == preview.new then
    -- The daemon has the very bytes.
    send(preview, "accept", { force = force })
  elseif text == preview.old and not preview.turn then
    notices.say("every change was dropped, so the proposal is rejected")
    M.reject(preview)
  else
    send(preview, "accept", { force = force, text = text })
  end
end

---A turn's comments need no decision to carry them.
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

---The daemon would not have it: the preview waits again, on screen.
---@param preview code_preview.Preview
---@param cause string
function M.refused(preview, cause)
  preview.sent, preview.refusal, preview.parked = nil, cause, false
  if not buffers.is_loaded(preview.buf) then
    buffers.wipe(preview.buf)
    preview.buf = nil
  end
  notices.warn((preview.turn and "" or "not accepted: ") .. cause)
end

return M
