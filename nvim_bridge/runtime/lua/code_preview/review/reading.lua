-- Tells which hunks of a review's file the person has read, and leads to the rest.
--
-- A hunk is read once each of its unread lines has been drawn on the screen, and the person then
-- presses the key for the next. So one press takes all the hunks on a screen, and a hunk that is
-- taller than the window takes a press for each screenful.
local buffers = require("code_preview.preview.buffers")
local hunks = require("code_preview.preview.hunks")
local sight = require("code_preview.view.sight")

local M = {}

local namespace = vim.api.nvim_create_namespace("code_preview.read")

---@class (exact) code_preview.Lines `count` lines from `line` on. With none, the place above it.
---@field line integer
---@field count integer

---@class (exact) code_preview.Unseen Lines that have yet to be on the screen. It shrinks from the top.
---@field side "old"|"new"
---@field first integer
---@field last integer

---@class code_preview.MarkedHunk A Hunk of protocol/scope.py, between `old` and `new`.
---@field old code_preview.Lines
---@field new code_preview.Lines
---@field unread code_preview.Lines[] Empty once it is read.
---@field unseen? code_preview.Unseen[]

---What is left to see of a hunk. Its removed lines count unless a part of it was read before.
---@param hunk code_preview.MarkedHunk
---@return code_preview.Unseen[]
local function unseen(hunk)
  if not hunk.unseen then
    local first = hunk.unread[1]
    local is_all_new = first and first.count == hunk.new.count and hunk.old.count > 0
    local old = { side = "old", first = hunk.old.line, last = hunk.old.line + hunk.old.count - 1 }
    hunk.unseen = is_all_new and { old } or {}
    for _, lines in ipairs(hunk.unread) do
      local last = lines.line + math.max(lines.count, is_all_new and 0 or 1) - 1
      if last >= lines.line then
        table.insert(hunk.unseen, { side = "new", first = lines.line, last = last })
      end
    end
  end
  return hunk.unseen
end

---Where a line of the daemon's text is in the buffer, which may have corrections.
---@param file code_preview.ReviewFile
---@param line integer
---@return integer
local function in_buffer(file, line)
  local text = buffers.text(file)
  if not (file.shifts and file.shifts.text == text) then
    file.shifts = { text = text, hunks = text ~= file.new and hunks.between(text, file.new) or {} }
  end
  local moved = hunks.nearest_old_line(file.shifts.hunks, line)
  return math.max(math.min(moved, vim.api.nvim_buf_line_count(file.buf)), 1)
end

---@param file code_preview.ReviewFile
---@param lines code_preview.Lines
---@return integer first
---@return integer last
local function span(file, lines)
  return in_buffer(file, lines.line), in_buffer(file, lines.line + math.max(lines.count, 1) - 1)
end

---Whether the person has dropped all of a hunk, so that the diff no longer shows it.
---@param file code_preview.ReviewFile
---@param hunk code_preview.MarkedHunk
---@return boolean
local function is_dropped(file, hunk)
  if buffers.text(file) == file.new then
    return false
  end
  local near = hunks.last_before(buffers.hunks(file), "old", hunk.old.line + hunk.old.count)
  return not near or near.old_start + near.old_count < hunk.old.line
end

---@param view code_preview.View
---@param part code_preview.Unseen
---@return boolean
local function is_in_sight(view, part)
  if part.side == "old" then
    return view.renderer.shows_old_line(view, part.first)
  end
  return sight.shows_line(view.win, in_buffer(view.preview --[[@as any]], part.first))
end

---Note the lines that are on the screen, if that has been drawn since the last jump.
---@param view code_preview.View
function M.note_seen(view)
  local file = view.preview --[[@as code_preview.ReviewFile]]
  if not (view.is_drawn and require("code_preview.view").is_whole(view)) then
    return
  end
  local top = vim.fn.line("w0", view.win)
  local bottom = vim.fn.line("w$", view.win)
  for _, hunk in ipairs(M.unread(file)) do
    local first, last = span(file, hunk.new)
    local parts = unseen(hunk)
    local is_near = first <= bottom + 1 and last + 1 >= top
    -- The line that was jumped to counts in any case, as it may be taller than the window.
    while parts[1] and (file.aim == parts[1] or (is_near and is_in_sight(view, parts[1]))) do
      file.aim = file.aim ~= parts[1] and file.aim or nil
      parts[1].first = parts[1].first + 1
      if parts[1].first > parts[1].last then
        table.remove(parts, 1)
      end
    end
  end
end

---Mark the hunks that have been seen whole as read.
---@param view code_preview.View
---@return integer[] indexes From 0, as the daemon counts them.
function M.take_seen(view)
  M.note_seen(view)
  local indexes = {}
  local file = view.preview --[[@as code_preview.ReviewFile]]
  for index, hunk in ipairs(file.marked_hunks) do
    if hunk.unread[1] and not (unseen(hunk)[1] or is_dropped(file, hunk)) then
      hunk.unread = {}
      table.insert(indexes, index - 1)
    end
  end
  return indexes
end

---@param file code_preview.ReviewFile
---@return code_preview.MarkedHunk[]
function M.unread(file)
  return vim.tbl_filter(function(hunk)
    return hunk.unread[1] ~= nil and not is_dropped(file, hunk)
  end, file.marked_hunks)
end

---Go to the first line that is left to see.
---@param view code_preview.View
---@return boolean found
function M.go_to_unread(view)
  local file = view.preview --[[@as code_preview.ReviewFile]]
  local hunk = M.unread(file)[1]
  local part = hunk and unseen(hunk)[1]
  if part then
    local first, last = span(file, hunk.new)
    local line = part.side == "new" and in_buffer(file, part.first) or first
    sight.reveal_lines(view, view.win, line, last)
    if not is_in_sight(view, part) and part.side == "old" then
      view.renderer.reveal_old_lines(view, part.first, part.last)
    end
    file.aim = part
    view.is_drawn = false
  end
  return hunk ~= nil
end

---The hunk at a line of one of the view's two buffers.
---@param file code_preview.ReviewFile
---@param side "old"|"new"
---@param line integer
---@return integer? index From 1.
function M.hunk_at(file, side, line)
  for index, hunk in ipairs(file.marked_hunks) do
    local first, last = span(file, hunk.new)
    if side == "old" then
      first = math.min(hunk.old.line, vim.api.nvim_buf_line_count(file.old_buf))
      last = first + math.max(hunk.old.count, 1) - 1
    end
    if first <= line and line <= last then
      return index
    end
  end
end

---The lines of the buffer at which hunks were dropped.
---@param file code_preview.ReviewFile
---@return integer[]
function M.dropped_at(file)
  local lines = {}
  for _, hunk in ipairs(file.marked_hunks) do
    lines[#lines + 1] = is_dropped(file, hunk) and in_buffer(file, hunk.new.line) or nil
  end
  return lines
end

---The runs of a hunk's new lines that have been read.
---@param hunk code_preview.MarkedHunk
---@return code_preview.Lines[]
local function read_runs(hunk)
  local runs = {}
  local from = hunk.new.line
  local beyond = { line = hunk.new.line + hunk.new.count, count = 0 }
  for _, lines in ipairs(vim.list_extend(vim.list_slice(hunk.unread), { beyond })) do
    runs[#runs + 1] = lines.line > from and { line = from, count = lines.line - from } or nil
    from = lines.line + lines.count
  end
  return (runs[1] or hunk.unread[1]) and runs or { hunk.new }
end

---Dim the lines that have been read, and say so beside the first of each run. A dropped hunk has
---left no trace in the diff, so its place is named too.
---@param view code_preview.View
function M.draw(view)
  local file = view.preview --[[@as code_preview.ReviewFile]]
  local buf = assert(file.buf)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, line in ipairs(M.dropped_at(file)) do
    local mark = { virt_text = { { " ✗ dropped", "CodePreviewComment" } }, hl_mode = "combine" }
    vim.api.nvim_buf_set_extmark(buf, namespace, line - 1, 0, mark)
  end
  for _, hunk in ipairs(file.marked_hunks) do
    for _, lines in ipairs(is_dropped(file, hunk) and {} or read_runs(hunk)) do
      local first, last = span(file, lines)
      vim.api.nvim_buf_set_extmark(buf, namespace, first - 1, 0, {
        end_row = lines.count > 0 and last or nil,
        hl_group = "CodePreviewRead",
        virt_text = { { " ✓ read", "CodePreviewRead" } },
        hl_mode = "combine",
        priority = 202,
        strict = false,
      })
    end
  end
end

return M
