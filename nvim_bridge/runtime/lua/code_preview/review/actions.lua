-- What the review's own keys do, in a file's diff or in the panel.
local buffers = require("code_preview.preview.buffers")
local decisions = require("code_preview.review.decisions")
local following = require("code_preview.review.following")
local guard = require("code_preview.preview.guard")
local hunks = require("code_preview.preview.hunks")
local listings = require("code_preview.review.listing")
local notices = require("code_preview.screen.notices")
local panel = require("code_preview.review.panel")
local reading = require("code_preview.review.reading")
local rows = require("code_preview.review.rows")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local view = require("code_preview.view")
local work = require("code_preview.review.work")

local M = {}

---@alias code_preview.ReviewAction fun(review: code_preview.Review, request: code_preview.Request)

---@param name string
---@param request code_preview.Request
function M.run(name, request)
  local review = state.review
  if review and not (review.file and guard.refuses(review.file)) then
    review.seen_version = review.listing.version
    if review.file then
      work.store(review.file)
    end
    M[name](review, request)
    scheduler.wake()
  end
end

---The view, if the review has it.
---@return code_preview.View?
local function own_view()
  local current = state.view
  return current and current.is_lent and view.is_whole(current) and current or nil
end

---@param review code_preview.Review
---@param name string
local function open(review, name)
  review.cursor_to = "file"
  if name ~= review.wanted then
    following.go_to(review, name)
  end
end

---@param review code_preview.Review
---@param file code_preview.ReviewFile
---@param indexes? integer[] Without them, all its hunks.
---@param after? fun() It runs once the daemon has marked them.
local function mark_read(review, file, indexes, after)
  local fields = vim.tbl_extend("error", work.fields(file), { action = "read", hunks = indexes })
  following.call(review, "review/decide", fields, after or scheduler.wake, function(problem)
    notices.warn(problem)
    following.refresh(true)
  end)
end

---All is read. What is left is to write the person's own changes, and then to stage or to close.
---@param review code_preview.Review
local function finish(review)
  local unwritten = listings.unwritten(review.listing, review.file)[1]
  if unwritten then
    open(review, unwritten)
  else
    review.cursor_to = "panel"
  end
end

---@type code_preview.ReviewAction
function M.next(review)
  local current = own_view()
  local file = review.file
  -- While another file is on its way, a second press must not pass over that one.
  if not (current and file) or review.wanted ~= file.name then
    review.cursor_to = "file"
    return
  end
  view.enter(current)
  local seen = reading.take_seen(current)
  local has_more = reading.go_to_unread(current)
  review.passed[file.name] = not has_more and file.version or nil
  local row = not has_more and listings.next_unread(review, file.name)
  if row then
    mark_read(review, file, seen)
    return open(review, row.name)
  end
  view.draw(current)
  if not has_more then
    mark_read(review, file, seen, function()
      notices.say(decisions.closing_words(review))
    end)
    finish(review)
  elseif seen[1] then
    mark_read(review, file, seen)
  end
end

---@param review code_preview.Review
---@param steps integer
local function step(review, steps)
  local files = panel.files_in_order(review)
  local place = 0
  for index, row in ipairs(files) do
    place = row.name == review.wanted and index or place
  end
  local target = math.min(math.max(place + steps, 1), #files)
  if target == place then
    notices.say("no more files " .. (steps > 0 and "below" or "above"))
  else
    open(review, files[target].name)
  end
end

---@type code_preview.ReviewAction
function M.next_file(review, request)
  step(review, request.count or 1)
end

---@type code_preview.ReviewAction
function M.previous_file(review, request)
  step(review, -(request.count or 1))
end

---The file under the cursor in the panel, or else the one on show.
---@param review code_preview.Review
---@return code_preview.ListedFile?
local function meant_file(review)
  local name = panel.row_here(review).name or (review.file and review.file.name)
  return listings.find(review.listing, name) or notices.warn("there is no file here")
end

---@type code_preview.ReviewAction
function M.real_file(review)
  local row = meant_file(review)
  local current = own_view()
  if not row then
    return
  elseif vim.fn.getftype(row.path) == "" then
    return notices.warn(row.name .. " is not on disk")
  end
  review.real_file = { path = row.path }
  if current and current.preview.path == row.path then
    local file = current.preview
    local cursor = vim.api.nvim_win_get_cursor(current.win)
    if vim.api.nvim_get_current_win() == current.old_win then
      local backwards = hunks.between(buffers.text(file), file.old)
      cursor = { hunks.nearest_old_line(backwards, vim.fn.line(".")), 0 }
    end
    review.real_file = { path = row.path, text = buffers.text(file), cursor = cursor }
  end
end

---@param done { summary: string, left_out?: string[] }
local function tell(done)
  decisions.tell(done.summary, done.left_out or {})
  following.refresh()
end

---@type code_preview.ReviewAction
function M.stage_hunk(review)
  local current = own_view()
  local file = review.file
  local side = file and vim.api.nvim_get_current_buf() == file.old_buf and "old" or "new"
  local is_in_diff = current and file and view.has_cursor(current)
  local index = is_in_diff and file and reading.hunk_at(file, side, vim.fn.line("."))
  if not (file and index) then
    return notices.warn("there is no hunk here to stage")
  end
  local fields =
    vim.tbl_extend("error", work.fields(file), { action = "stage", hunks = { index - 1 } })
  following.call(review, "review/decide", fields, function(result)
    file.marked_hunks[index].unread = {}
    require("code_preview.preview.lifecycle").changed(file)
    tell(result)
  end)
end

---@param review code_preview.Review
---@param files code_preview.ListedFile[]
local function stage(review, files)
  local paths = vim.tbl_map(function(file)
    return file.path
  end, files)
  following.call(review, "review/stage", { paths = paths, version = review.seen_version }, tell)
end

---On the panel's line for the folded files, it stages all of those.
---@type code_preview.ReviewAction
function M.stage_file(review)
  if panel.row_here(review).section == "files" then
    local _, folded = rows.split(review.listing)
    return stage(review, folded)
  end
  local row = meant_file(review)
  if row and review.file and review.file.name == row.name then
    decisions.decide(review.file, { action = "stage" })
  elseif row then
    stage(review, { row })
  end
end

---@type code_preview.ReviewAction
function M.stage_kept(review)
  following.call(review, "review/stage", {}, tell)
end

---@type code_preview.ReviewAction
function M.send_comments(review)
  following.call(review, "review/send", {}, tell)
end

---It starts from the turn under the cursor in the panel, or else from the one that is on show.
---@type code_preview.ReviewAction
function M.rewind(review)
  local id = panel.row_here(review).turn or review.listing.scope.turn
  if id then
    decisions.rewind(id)
  else
    review.cursor_to = "turns"
    notices.say("put the cursor on the first turn to take back, and press the key again")
  end
end

---Act on the panel's row under the cursor.
---@type code_preview.ReviewAction
function M.choose(review)
  local row = panel.row_here(review)
  if row.name then
    open(review, row.name)
  elseif row.section then
    review.unfolded[row.section] = not review.unfolded[row.section]
  elseif row.scope then
    require("code_preview.review").open(row.scope, review.listing.workspace)
  end
end

---@type code_preview.ReviewAction
function M.close(review)
  review.is_closing = true
end

return M
