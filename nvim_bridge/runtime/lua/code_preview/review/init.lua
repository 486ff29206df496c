-- :CodePreview review: a changeset in a tab of its own, with a panel of its files beside the diff.
--
-- The daemon has the rules, what was read and the person's work. This folder only draws them:
--
-- 1. `open` asks for a scope's listing and its first unread file.
-- 2. screen.lua, in a pass of the scheduler, opens the tab (windows.lua, panel.lua) and lends its
--    window to the same view that shows previews. file.lua says how the file differs from one.
-- 3. The keys run actions.lua. reading.lua knows what has been on the screen, and work.lua hands
--    over drops, corrections and comments as they are made. decisions.lua keeps, undoes and rewinds.
-- 4. following.lua keeps the listing and the file up to date, and fetches the next one ahead.
local calls = require("code_preview.daemon.calls")
local decisions = require("code_preview.review.decisions")
local following = require("code_preview.review.following")
local notices = require("code_preview.screen.notices")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local turns = require("code_preview.review.turns")
local work = require("code_preview.review.work")

local M = {}

---@class code_preview.Review : code_preview.LentWindow
---@field listing code_preview.Listing
---@field seen_version string The listing's version when the person last acted here.
---@field problem? string Why the listing could not be brought up to date.
---@field must_look? boolean
---@field file? code_preview.ReviewFile The one that has a buffer.
---@field wanted? string The name of the file that is on show, or about to be.
---@field awaited? table Set while the daemon is asked for that file.
---@field next_file? code_preview.ReviewFile|false It takes the place of `file` in the next pass.
---@field ahead? { row: code_preview.ListedFile, shown?: table } The next unread file.
---@field passed table<string, string> By name, the versions that were read to their end here.
---@field cursor_to? "file"|"panel"|"turns" Where the next pass puts the cursor.
---@field real_file? code_preview.RealFile What the next pass opens in the diff's place.
---@field is_left? boolean The file's window shows a buffer of the person's own.
---@field is_unexpected? boolean The next file comes unasked, so a key may not be meant for it.
---@field is_closing? boolean
---@field unfolded table<string, boolean> By the panel's section.
---@field tab integer
---@field panel_win integer
---@field panel_buf integer
---@field help_win? integer
---@field drawn table What the panel was last drawn from.

local SLOW_MILLISECONDS = 1000
local SCOPES = { "branch", "from", "turn", "uncommitted", "unreviewed" }

---@param opened { listing: code_preview.Listing, shown?: table }
---@param is_late boolean
local function show(opened, is_late)
  ---@type any
  local review = state.review or { unfolded = {} }
  state.review = review
  review.listing = opened.listing
  review.seen_version = opened.listing.version
  review.problem = nil
  review.passed = {}
  review.cursor_to = "file"
  review.is_unexpected = is_late
  following.put(review, opened.shown)
end

---Open a scope. With none, go back to a review that is under way, or else open what is unreviewed.
---@param scope string In the words of :CodePreview review.
---@param folder? string Without it, the working folder.
function M.open(scope, folder)
  local review = state.review
  if review and review.file then
    work.store(review.file)
  end
  local is_here = review and review.tab == vim.api.nvim_get_current_tabpage()
  if review and scope == "" and (is_here or review.listing.next) then
    review.cursor_to = "file"
    following.refresh(true)
    scheduler.wake()
    return
  end
  local params = { words = scope, folder = folder or vim.fn.getcwd() }
  calls.send("review/open", params, calls.when_attending(show))
  local call = state.last_call
  timers.start("opening", SLOW_MILLISECONDS, function()
    if state.calls[call] then
      notices.say("the review opens once its files are listed")
    end
  end)
end

---@type code_preview.Whole
M.whole = {
  list = function()
    assert(state.review).cursor_to = "panel"
    scheduler.wake()
  end,
  accept_all = function()
    decisions.keep_all(assert(state.review))
  end,
  reject_all = function(reason)
    decisions.undo_all(assert(state.review), reason)
  end,
}

---Catch up with a daemon that has just attached.
function M.rejoin()
  if state.review and state.review.file then
    work.store(state.review.file)
  end
  following.refresh(true)
end

---@param path string
---@param before? string
---@param after? string
function M.saved(path, before, after)
  calls.send("review/saved", { path = path, before = before, after = after }, function()
    following.refresh(true)
  end, state.channel and notices.warn or scheduler.wake)
end

---@param lead string
---@param kind? string The scope's first word, once that is typed.
---@return string[]
function M.complete(lead, kind)
  local choices = not kind and SCOPES or {}
  if kind == "turn" or kind == "from" then
    choices = vim.tbl_map(function(turn)
      return turn.id
    end, turns.all())
  elseif kind == "branch" and vim.fn.executable("git") == 1 then
    local refs = vim.fn.systemlist({ "git", "for-each-ref", "--format=%(refname:short)" })
    choices = vim.v.shell_error == 0 and refs or {}
  end
  return vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices)
end

return M
