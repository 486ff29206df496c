-- Hands what the person does to a review's file to the daemon, which stores it: dropped hunks,
-- corrections and comments. Nothing is written to the file itself until it is kept.
--
-- Work that the daemon does not take is kept as a preview's would be, for :CodePreview recover.
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local corrections = require("code_preview.preview.corrections")
local following = require("code_preview.review.following")
local hunks = require("code_preview.preview.hunks")
local calls = require("code_preview.daemon.calls")
local lifecycle = require("code_preview.preview.lifecycle")
local listings = require("code_preview.review.listing")
local notices = require("code_preview.screen.notices")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

---@class (exact) code_preview.StoredWork What the daemon has of a file, or has been sent.
---@field text string
---@field comment_ids string[]

---@param file code_preview.ReviewFile
---@return code_preview.StoredWork
function M.of(file)
  local ids = {}
  for index, comment in ipairs(file.comments) do
    comment.id = comment.id or ("%s-%x-%d"):format(file.id, uv.hrtime(), index)
    ids[index] = comment.id
  end
  return { text = buffers.text(file), comment_ids = ids }
end

---@param file code_preview.ReviewFile
---@return boolean
function M.is_unstored(file)
  return not vim.deep_equal(M.of(file), file.stored)
end

---What every decision says of the file: a FileWork of protocol/turn.py, less the comments.
---@param file code_preview.ReviewFile
---@return table
function M.fields(file)
  local text = buffers.text(file)
  return {
    name = file.name,
    version = file.version,
    shown_id = file.id,
    text = text ~= file.new and text or nil,
  }
end

---@param file code_preview.ReviewFile
---@param problem string
local function rescue(file, problem)
  if corrections.save(file) and corrections.exist(file) and not file.is_rescued then
    notices.warn(("%s: %s; :CodePreview recover has your work"):format(file.name, problem))
  end
  file.is_rescued = true
end

---Only new comments are sent, since the model may have been given the others meanwhile.
---@param file code_preview.ReviewFile
---@param before code_preview.StoredWork
---@return table
local function difference(file, before)
  return vim.tbl_extend("error", M.fields(file), {
    action = "leave",
    scope = file.scope,
    comments = vim.tbl_filter(function(comment)
      return not vim.tbl_contains(before.comment_ids, comment.id)
    end, comments.list(file)),
    removed = vim.tbl_filter(function(id)
      return not vim.tbl_contains(file.stored.comment_ids, id)
    end, before.comment_ids),
  })
end

---Send what the daemon does not have yet.
---@param file code_preview.ReviewFile
function M.store(file)
  if not M.is_unstored(file) then
    return
  end
  local before = file.stored
  local review = state.review
  local known = review and vim.deep_equal(review.listing.scope, file.scope) and review.listing
  file.stored = M.of(file)
  state.storing[file] = (state.storing[file] or 0) + 1
  local function answered()
    state.storing[file] = state.storing[file] > 1 and state.storing[file] - 1 or nil
  end
  local params = difference(file, before)
  params.known = known and known.revision or nil
  calls.send("review/decide", params, function(result)
    answered()
    if file.is_rescued then
      file.is_rescued = false
      corrections.discard(file)
    end
    if known and result.listing and vim.deep_equal(review.listing.scope, file.scope) then
      following.take_listing(review, listings.completed(result.listing, known), false)
      scheduler.wake()
    end
  end, function(problem)
    answered()
    -- The next daemon is sent it again. One that has refused it would refuse it again.
    file.stored = not state.channel and before or file.stored
    rescue(file, problem)
  end)
end

---Keep the work that the daemon has yet to confirm, as Neovim is about to exit.
function M.rescue_unconfirmed()
  for file in pairs(state.storing) do
    corrections.save(file)
  end
end

---Give a file its buffer. Stored corrections are made as one edit, so that `u` takes them back.
---@param file code_preview.ReviewFile
function M.load(file)
  local text = file.text
  file.text = file.new
  lifecycle.load(file)
  if text ~= file.new then
    vim.api.nvim_buf_set_lines(file.buf, 0, -1, true, hunks.split(text))
  end
end

return M
