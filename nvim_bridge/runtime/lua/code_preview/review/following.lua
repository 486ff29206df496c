-- Keeps the review in step with the daemon: its list of files, the file on show, and the next
-- unread one, which is fetched ahead so that going there waits for nothing.
local calls = require("code_preview.daemon.calls")
local listings = require("code_preview.review.listing")
local notices = require("code_preview.screen.notices")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

-- Long enough for a file to be drawn first, and for a burst of changes to cost one call.
local SETTLE_MILLISECONDS = 30

---Call the daemon about this review. `take` runs only if its scope is still on show.
---@param review code_preview.Review
---@param method string
---@param params table
---@param take fun(result: any)
---@param refused? fun(problem: string)
function M.call(review, method, params, take, refused)
  local known = review.listing
  params.scope = known.scope
  params.known = known.revision
  calls.send(method, params, function(result)
    local listing = result.progress and result or result.listing
    if state.review == review and vim.deep_equal(review.listing.scope, known.scope) then
      if listing then
        M.take_listing(review, listings.completed(listing, known), method == "review/files")
      end
      take(result)
      scheduler.wake()
    elseif result.summary and params.action ~= "read" then
      -- As after :wq, when the review has closed before its decision is confirmed.
      notices.say(result.summary)
    end
  end, refused)
end

---Have the next pass put a file on show.
---@param review code_preview.Review
---@param shown? table What review/show returns. Without it, no file is on show.
function M.put(review, shown)
  review.next_file = shown and require("code_preview.review.file").new(shown) or false
  review.wanted = shown and shown.turn.name
  review.awaited = nil
  review.ahead = nil
  scheduler.wake()
  M.fetch_ahead(review)
end

---Go to a file, at its first unread hunk. Asked for the one on show, it reads that again in place.
---@param review code_preview.Review
---@param name string
function M.go_to(review, name)
  local ahead = review.ahead
  if review.file then
    require("code_preview.review.work").store(review.file)
  end
  if ahead and ahead.row.name == name and ahead.shown then
    M.put(review, ahead.shown)
    return
  end
  local awaited = {}
  review.wanted = name
  review.awaited = awaited
  M.call(review, "review/show", { name = name }, function(shown)
    if review.awaited == awaited then
      M.put(review, shown)
    end
  end, function(problem)
    if review.awaited == awaited then
      review.awaited = nil
      review.wanted = review.file and review.file.name
      notices.warn(problem)
    end
  end)
end

---@param review code_preview.Review
function M.fetch_ahead(review)
  timers.start("fetch ahead", SETTLE_MILLISECONDS, function()
    local row = state.review == review and listings.next_unread(review, review.wanted)
    if row and not (review.ahead and vim.deep_equal(review.ahead.row, row)) then
      local ahead = { row = row }
      review.ahead = ahead
      M.call(review, "review/show", { name = row.name }, function(shown)
        ahead.shown = shown
      end, function()
        -- Going there asks again, and tells the person the cause.
        ahead.shown = nil
      end)
    end
  end)
end

---@param review code_preview.Review
---@param listing code_preview.Listing
---@param is_news boolean It answers no act of the person's here, so any change is another's.
function M.take_listing(review, listing, is_news)
  local before = listings.find(review.listing, review.wanted)
  local row = listings.find(listing, review.wanted)
  local ahead = review.ahead
  review.listing = listing
  if is_news and before and before.version ~= (row and row.version) then
    review.is_unexpected = state.view ~= nil and state.view.is_lent
  end
  if ahead and not vim.deep_equal(ahead.row, (listings.find(listing, ahead.row.name))) then
    review.ahead = nil
  end
  if not row and listing.files[1] then
    M.go_to(review, listing.next or listing.files[1].name)
  elseif not row and review.wanted then
    M.put(review, nil)
  elseif
    row
    and before
    and (is_news or row.version ~= before.version)
    and not vim.deep_equal(before, row)
  then
    M.go_to(review, row.name)
  end
  M.fetch_ahead(review)
end

---Ask for the list again in a moment, if a review is open.
---@param looks? boolean The workspace may have changed, and not only what was read or decided.
function M.refresh(looks)
  local review = state.review
  if not review then
    return
  end
  review.must_look = review.must_look or looks
  timers.start("refresh", SETTLE_MILLISECONDS, function()
    if state.review == review and state.channel then
      local params = { looks = review.must_look == true }
      review.must_look = nil
      M.call(review, "review/files", params, function()
        review.problem = nil
      end, function(problem)
        review.problem = problem
        scheduler.wake()
      end)
    end
  end)
end

return M
