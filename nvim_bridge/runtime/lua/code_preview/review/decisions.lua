-- Sends the decisions of a review: on one file, on all of them, and on the turns. The daemon has the
-- rules, and the words for each question and result.
local calls = require("code_preview.daemon.calls")
local following = require("code_preview.review.following")
local guard = require("code_preview.preview.guard")
local listings = require("code_preview.review.listing")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")
local turns = require("code_preview.review.turns")
local work = require("code_preview.review.work")

local M = {}

---@class code_preview.Undone An Undone of protocol/turn.py: an undo's plan, or its result.
---@field files { name: string, words: string, problem?: string, remark?: string }[]
---@field summary string
---@field is_whole boolean
---@field question? string
---@field uncertain_question? string
---@field turn? string

local NAMED_FILES = 10

---@param lines string[]
---@return boolean
local function confirm(lines)
  local text = table.concat(vim.tbl_map(notices.printable, lines), "\n")
  return vim.fn.confirm(text, "&Yes\n&No", 2) == 1
end

---@param lines string[]
---@return string[]
local function first_few(lines)
  local first = vim.list_slice(lines, 1, NAMED_FILES)
  first[#first + 1] = #lines > #first and ("and %d more"):format(#lines - #first) or nil
  return first
end

---@param undone code_preview.Undone
---@return string[]
local function left_out(undone)
  local lines = {}
  for _, file in ipairs(undone.files) do
    lines[#lines + 1] = (file.problem or file.remark) and file.name .. ": " .. file.words or nil
  end
  return lines
end

---Say what was done, after what was left out.
---@param summary string
---@param omissions string[]
function M.tell(summary, omissions)
  vim.tbl_map(notices.warn, first_few(omissions))
  local level = omissions[1] and vim.log.levels.WARN or nil
  notices.say(summary .. (omissions[1] and ", see :messages" or ""), level)
end

---What to say when no unread file is left to go to.
---@param review code_preview.Review
---@return string
function M.closing_words(review)
  local unwritten = listings.unwritten(review.listing, review.file)
  local folded = #vim.tbl_filter(function(row)
    return row.folded ~= nil and not row.review
  end, review.listing.files)
  if unwritten[1] then
    return "all is read; :w writes your changes to " .. unwritten[1]
  end
  return "all is reviewed" .. (folded > 0 and (", but for %d folded away"):format(folded) or "")
end

---@param review code_preview.Review
---@param file code_preview.ReviewFile
---@param ending code_preview.Ending
---@param result table
local function go_on(review, file, ending, result)
  file.decision = ending
  local rest = result.next and "" or "; " .. M.closing_words(review)
  notices.say(result.summary .. rest, not result.is_whole and vim.log.levels.WARN or nil)
  review.seen_version = review.listing.version
  if review.wanted ~= file.name then
    return
  elseif result.shown then
    following.put(review, result.shown)
  else
    following.go_to(review, result.next or file.name)
  end
end

---Keep or undo the file on show, and go on to the next unread one.
---@param file code_preview.ReviewFile
---@param fields table The action, and what goes with it.
function M.decide(file, fields)
  local review = state.review
  if not review or review.file ~= file then
    notices.warn("too late: the review has gone on from " .. file.name)
    return
  elseif file.is_deciding or review.next_file ~= nil or guard.refuses(file) then
    return
  end
  fields = vim.tbl_extend("error", work.fields(file), fields, { shows_next = true })
  fields.uncertain = file.question ~= nil and (fields.action == "undo" or fields.text ~= nil)
  if fields.uncertain and not confirm({ file.question }) then
    return
  end
  work.store(file)
  file.is_deciding = true
  file.refusal = nil
  local method = fields.errors and "review/undo-for-errors" or "review/decide"
  following.call(review, method, fields, function(result)
    file.is_deciding = false
    go_on(review, file, fields.action == "undo" and "rejected" or "accepted", result)
  end, function(problem)
    file.is_deciding = false
    file.refusal = problem
    notices.warn(problem)
  end)
end

---Start a decision on all the files. It names the list as it was when the person last acted here,
---so it is refused once if an agent has changed them since.
---@param review code_preview.Review
---@return table fields
local function whole(review)
  local fields = { version = review.seen_version }
  review.seen_version = review.listing.version
  if review.file then
    work.store(review.file)
  end
  return fields
end

---@param review code_preview.Review
function M.keep_all(review)
  local file = review.file
  local fields = whole(review)
  for _, row in ipairs(review.listing.files) do
    local is_corrected = file and file.name == row.name and work.fields(file).text
    if row.question and (row.is_corrected or is_corrected) then
      if not confirm({ row.question }) then
        return
      end
      fields.uncertain = true
    end
  end
  following.call(review, "review/keep", fields, function(kept)
    notices.say(kept.summary)
    review.seen_version = review.listing.version
    if file and review.wanted == file.name then
      file.decision = "accepted"
      following.go_to(review, file.name)
    end
  end)
end

---Ask for an undo's plan, put its questions to the person, and carry it out.
---@param fields table An AskUndo of protocol/turn.py.
---@param heading string[] What to say above the question.
local function undo_after_asking(fields, heading)
  ---@param plan code_preview.Undone
  local function ask(plan)
    if not plan.question then
      M.tell(plan.summary, left_out(plan))
      return
    end
    local lines = vim.list_extend(first_few(heading), first_few(left_out(plan)))
    if confirm(vim.list_extend(lines, { plan.question })) then
      fields.uncertain = plan.uncertain_question and confirm({ plan.uncertain_question })
      calls.send("review/undo", fields, function(undone)
        local way_back = undone.turn
          and ("; :CodePreview turn %s can take that back"):format(undone.turn)
        M.tell(undone.summary .. (way_back or ""), left_out(undone))
        following.refresh(true)
      end)
    end
  end
  local trial = vim.tbl_extend("force", fields, { dry_run = true, uncertain = true })
  calls.send("review/undo", trial, calls.when_attending(ask))
end

---@param review code_preview.Review
---@param reason? string
function M.undo_all(review, reason)
  local fields = whole(review)
  fields.scope = review.listing.scope
  fields.reason = reason ~= "" and reason or nil
  undo_after_asking(fields, {})
end

---Take back a turn and all later ones.
---@param id string
function M.rewind(id)
  calls.send("review/files", { scope = { kind = "from", turn = id } }, function(listing)
    local heading = vim.tbl_map(turns.title, turns.since(id))
    table.insert(heading, 1, "Rewind:")
    undo_after_asking({ scope = listing.scope, version = listing.version }, heading)
  end)
end

return M
