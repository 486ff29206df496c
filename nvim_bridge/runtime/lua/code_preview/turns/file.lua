-- The kind of file that is on disk already, to be kept or undone. See preview/kinds.lua.
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local config = require("code_preview.config")
local decide = require("code_preview.preview.decide")
local reports = require("code_preview.daemon.reports")

local M = { is_awaited = false }

---@type code_preview.Words
M.words = {
  role = "written",
  reject = "Undo",
  all_dropped = "undoes them",
  refused = "",
  endings = { accepted = "saved", rejected = "undone" },
  help = {
    write = "Keep it, less the hunks that you dropped",
    quit = "Leave the rest of the turn for later",
    ["keys.accept"] = "Keep, as :w does",
    ["keys.reject"] = "Undo the file, with a reason",
    ["keys.reject_errors"] = "Undo the file, with the new errors as the reason",
    ["keys.list"] = "List the turn's files",
  },
}

---@return string, integer
function M.hint()
  return (":w keep  %s undo  :q later"):format(config.get("keys.reject") or ":CodePreview reject"),
    7
end

---@param file code_preview.Preview
---@return string, integer
function M.place(file)
  return ("file %d/%d"):format(file.turn.place, file.turn.count), 1
end

---What the person has done to it, as a FileWork of protocol/turn.py.
---@param file code_preview.Preview
---@return table
local function work(file)
  local text = buffers.text(file)
  return {
    turn = file.turn.id,
    name = file.turn.name,
    version = file.turn.version,
    text = text ~= file.new and text or nil,
    comments = comments.list(file),
  }
end

---Send a decision. One that writes an uncertain file is confirmed first.
---@param file code_preview.Preview
---@param report string
---@param fields table
---@param writes any
local function send(file, report, fields, writes)
  local question = writes and file.turn.question or nil
  fields.uncertain = question ~= nil
  decide.send(file, report, fields, question)
end

---@param file code_preview.Preview
function M.accept(file)
  local fields = vim.tbl_extend("error", work(file), { action = "keep" })
  send(file, "turn/decide", fields, fields.text)
end

---@param file code_preview.Preview
---@param reason? string
---@param errors? table[]
function M.reject(file, reason, errors)
  local fields =
    vim.tbl_extend("error", work(file), { action = "undo", reason = reason, errors = errors })
  send(file, "turn/decide", fields, true)
end

---Closing its window writes nothing.
---@param file code_preview.Preview
function M.close(file)
  send(file, "turn/decide", vim.tbl_extend("error", work(file), { action = "leave" }), false)
end

---Keep its whole turn, with this file as it is on the screen.
---@param file code_preview.Preview
---@param fields table An AskKeep of protocol/turn.py.
function M.keep_with_the_rest(file, fields)
  fields.work = { work(file) }
  send(file, "turn/keep", fields, fields.work[1].text)
end

---Its comments need no decision to carry them.
---@param file code_preview.Preview
function M.ended(file)
  local fields = vim.tbl_extend("error", work(file), { id = file.id, action = "leave" })
  if not file.sent and fields.comments[1] and reports.send("turn/decide", fields) then
    file.comments = {}
  end
end

---@param file code_preview.Preview
---@return code_preview.Whole
function M.whole(file)
  local turns = require("code_preview.turns")
  ---@param action fun(id: string, reason?: string)
  ---@return fun(reason?: string)
  local function on_its_turn(action)
    return function(reason)
      action(file.turn.id, reason)
    end
  end
  return {
    list = on_its_turn(turns.list),
    accept_all = on_its_turn(turns.keep_all),
    reject_all = on_its_turn(turns.undo_all),
  }
end

return M
