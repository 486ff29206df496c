-- The review's part of a pass: it opens and closes the tab, and puts the wanted file on show.
--
-- There is one view, which the review shares with the previews. The review has it while its tab is
-- the current one. A preview gets it when it is asked for, or when the person is in another tab.
local activity = require("code_preview.screen.activity")
local arrangement = require("code_preview.view.arrangement")
local buffers = require("code_preview.preview.buffers")
local editor = require("code_preview.editor")
local fate = require("code_preview.view.fate")
local following = require("code_preview.review.following")
local guard = require("code_preview.preview.guard")
local highlights = require("code_preview.view.highlights")
local keys = require("code_preview.preview.keys")
local lifecycle = require("code_preview.preview.lifecycle")
local listings = require("code_preview.review.listing")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local panel = require("code_preview.review.panel")
local placement = require("code_preview.view.placement")
local reading = require("code_preview.review.reading")
local real_file = require("code_preview.review.real_file")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local view = require("code_preview.view")
local windows = require("code_preview.review.windows")
local work = require("code_preview.review.work")

local M = {}

local RETRY_MILLISECONDS = 100

---@return code_preview.View?
local function own_view()
  return state.view and state.view.is_lent and state.view or nil
end

---@param is_left? boolean
local function release_view(is_left)
  if own_view() then
    view.close(state.view, is_left == true)
  end
end

---Let go of a file that no window of ours shows any more.
---@param file? code_preview.ReviewFile
local function unload(file)
  if file then
    work.store(file)
    file.ending = file.decision or "left"
    buffers.wipe(file.buf)
    if file.opened then
      lifecycle.fire("CodePreviewClosed", file)
    end
  end
end

---@param review code_preview.Review
local function close(review)
  release_view()
  state.review = nil
  if review.help_win then
    placement.close(review.help_win)
  end
  if review.tab then
    windows.close(review)
  end
  unload(review.file)
  local unwritten = listings.unwritten(review.listing, review.file)
  if unwritten[1] then
    local names = table.concat(unwritten, ", ")
    notices.say(("not yet written: your changes to %s; the review has them"):format(names))
  end
end

---Take in what the person did to the windows. Closing the diff closes the review. Closing a file of
---their own in its place, as with :wq, leads back to the diff.
---@param review code_preview.Review
local function observe(review)
  local current = own_view()
  local file = review.file
  local found = current and fate.of(current)
  local is_wiped = file and file.buf and not buffers.is_loaded(file.buf)
  if found == "closed" or is_wiped then
    review.is_closing = true
  elseif found == "left" or found == "stale" then
    review.cursor_to = review.cursor_to
      or (found == "stale" and state.view.inside and "file" or nil)
    release_view(found == "left")
  end
  if review.is_closing then
    return
  elseif windows.has_file_window(review) then
    local buf = vim.api.nvim_win_get_buf(review.win)
    review.is_left = not (vim.b[buf].code_preview_blank or (file and buf == file.buf))
  elseif windows.has_panel(review) and (review.is_left or found == "stale") then
    windows.reopen_file_window(review)
    review.is_left = false
    review.cursor_to = "file"
  else
    review.is_closing = true
  end
end

---Put the file that the daemon has sent in the place of the last one.
---@param review code_preview.Review
local function take_next_file(review)
  local last = review.file
  local file = review.next_file or nil
  local is_same = last
    and file
    and last.name == file.name
    and vim.deep_equal(last.scope, file.scope)
  review.next_file = nil
  if last and is_same and (work.is_unstored(last) or state.storing[last]) then
    -- The person has typed since it was asked for, so the daemon's copy lacks that.
    following.go_to(review, last.name)
    return
  end
  release_view()
  review.file = file
  if file then
    file.cursor = is_same and last and last.cursor or nil
    work.load(file)
  end
  windows.show(review, file and file.buf)
  unload(last)
end

---Whether the review may have the view now. A preview that is out of sight gives it up.
---@return boolean
local function can_have_view()
  local current = state.view
  if current and fate.of(current) == "intact" and not view.is_on_screen(current) then
    view.close(current, false)
  elseif not current and state.carry_focus and lookup.pending()[1] then
    -- The next preview is about to follow the one that was just decided.
    timers.start("review", RETRY_MILLISECONDS, scheduler.wake)
    return false
  end
  return not state.view
end

---@param review code_preview.Review
---@param file code_preview.ReviewFile
local function open_view(review, file)
  if file.opened and editor.shows(review.win, file.buf) then
    -- They have come back by a jump of their own.
    file.cursor = vim.api.nvim_win_get_cursor(review.win)
  end
  windows.show(review, file.buf)
  local current = view.open(file, true, review)
  if not file.cursor then
    reading.go_to_unread(current)
  end
  if file.old_buf then
    keys.map(file.old_buf, "keys", "review.keys")
  end
  fate.note_cursor(current)
  if review.is_unexpected then
    review.is_unexpected = nil
    guard.raise(file)
  end
  if not file.opened then
    file.opened = true
    lifecycle.fire("CodePreviewOpened", file)
  end
end

---@param review code_preview.Review
local function move_cursor(review)
  local wanted = review.cursor_to
  review.cursor_to = nil
  local is_in_panel = wanted ~= "file" or not review.file
  if is_in_panel and not windows.has_panel(review) then
    windows.open_panel(review)
  end
  if wanted == "turns" then
    panel.draw(review)
    panel.point_at_turns(review)
  end
  vim.cmd.stopinsert()
  arrangement.go_to(is_in_panel and review.panel_win or review.win)
end

---@param review code_preview.Review
local function show(review)
  review.is_left = review.is_left and review.cursor_to ~= "file"
  -- The buffer that the person has left stays, since CTRL-O leads back to it. And a file changes
  -- under the cursor only between their commands.
  if review.next_file ~= nil and not review.is_left then
    if vim.fn.mode() == "n" or activity.in_terminal() then
      take_next_file(review)
    else
      timers.start("review", RETRY_MILLISECONDS, scheduler.wake)
    end
  end
  if review.cursor_to then
    move_cursor(review)
  end
  local file = review.file
  local is_here = review.tab == vim.api.nvim_get_current_tabpage()
  if state.asked_for or (not is_here and lookup.pending()[1]) then
    release_view()
  elseif review.real_file then
    local wanted = review.real_file
    review.real_file = nil
    release_view()
    notices.attempt(real_file.open, review.win, wanted)
    review.is_left = not editor.shows(review.win, file and file.buf)
  elseif file and is_here and not (review.is_left or own_view()) and can_have_view() then
    open_view(review, file)
  end
end

---@param review code_preview.Review
function M.update(review)
  if review.tab then
    observe(review)
  elseif not review.is_closing then
    highlights.define()
    windows.open(review)
  end
  if review.is_closing then
    close(review)
    return
  end
  show(review)
  if windows.has_panel(review) then
    panel.draw(review)
  end
end

return M
