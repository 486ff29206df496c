-- The windows of the one diff that is on show. Only the scheduler opens and closes them.
--
-- To open a view, arrangement.lua remembers the user's windows and placement.lua finds room. The
-- layout's renderer (layouts.lua) then draws the diff, inline or side by side, under bar.lua's
-- window bar. Closing it puts back the windows, and the options that borrow.lua changed.
-- A review has a window of its own, which it lends to the view for each file in turn.
--
-- Other plugins act on these windows as on any other. pinned.lua keeps their options, and
-- covers.lua keeps their text in sight. fate.lua finds out what the user has done to them.
local arrangement = require("code_preview.view.arrangement")
local bar = require("code_preview.view.bar")
local borrow = require("code_preview.view.borrow")
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local config = require("code_preview.config")
local covers = require("code_preview.view.covers")
local editor = require("code_preview.editor")
local highlights = require("code_preview.view.highlights")
local invisible = require("code_preview.view.invisible")
local kinds = require("code_preview.preview.kinds")
local layouts = require("code_preview.view.layouts")
local left_window = require("code_preview.view.left_window")
local pinned = require("code_preview.view.pinned")
local placement = require("code_preview.view.placement")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local warnings = require("code_preview.view.warnings")

local M = {}

---@class code_preview.LentWindow A window that outlasts the view.
---@field win integer
---@field before code_preview.Arrangement How the user's windows stood before it was opened.

-- A new window inherits these, and each could hide part of the proposal or tie it to another.
local FRESH = {
  cursorbind = false,
  diff = false,
  foldenable = true,
  foldlevel = 0,
  foldminlines = 1,
  previewwindow = false,
  rightleft = false,
  scrollbind = false,
  spell = false,
  winfixheight = false,
  winfixwidth = false,
  winhighlight = "",
}

-- With these, every character of a line is on the screen, however narrow its window becomes.
local WHOLE_LINES = { conceallevel = 0, wrap = true }

local shows = editor.shows

---@param view code_preview.View
---@return boolean
function M.has_cursor(view)
  local buf = vim.api.nvim_get_current_buf()
  return buf == view.preview.buf or buf == view.preview.old_buf
end

---@param view code_preview.View
---@return boolean
function M.is_on_screen(view)
  return vim.api.nvim_win_get_tabpage(view.win) == vim.api.nvim_get_current_tabpage()
end

---Whether its windows are there, and show its buffers.
---@param view code_preview.View
---@return boolean
function M.is_whole(view)
  return shows(view.win, view.preview.buf)
    and (not view.old_win or shows(view.old_win, view.preview.old_buf))
end

---Bring the bar and the warnings up to date, and uncover the text. Only a pass may call this.
---@param view code_preview.View
function M.refresh(view)
  if shows(view.win, view.preview.buf) then
    bar.draw(view)
    if M.is_on_screen(view) then
      warnings.show_overflow(view)
      covers.remove(view)
    end
  end
end

local function after_redraw()
  local drawn = state.view and kinds.of(state.view.preview).drawn
  if drawn then
    drawn(state.view)
  end
  if state.view and (covers.look(state.view) or bar.is_outdated(state.view)) then
    scheduler.wake()
  end
end

---Undo what other plugins have done to the windows. Neovim is about to draw them.
---@param view code_preview.View
function M.before_redraw(view)
  if vim.api.nvim_win_is_valid(view.win) and M.is_on_screen(view) then
    pinned.restore(view)
    view.is_drawn = true
    timers.start("redrawn", 0, after_redraw)
  end
end

---@param win integer
---@return string
local function size(win)
  return vim.api.nvim_win_get_width(win) .. "x" .. vim.api.nvim_win_get_height(win)
end

---@param view code_preview.View
---@return boolean
function M.was_resized(view)
  return vim.api.nvim_win_is_valid(view.win) and view.drawn_for ~= size(view.win)
end

---@param view code_preview.View
function M.draw(view)
  if shows(view.win, view.preview.buf) then
    local info = vim.fn.getwininfo(view.win)[1]
    view.drawn_for = size(view.win)
    -- The bar counts the hunks as they were last drawn, so that a key never waits for a diff.
    buffers.hunks(view.preview)
    view.renderer.draw(view)
    invisible.draw(view.preview)
    local draw_more = kinds.of(view.preview).draw
    if draw_more then
      draw_more(view)
    end
    comments.draw(view.preview, info.width - info.textoff)
    bar.draw(view)
    if view.overflow or view.warnings_window then
      scheduler.wake()
    end
  end
end

---@param view code_preview.View
function M.scrolled(view)
  if view.renderer.scrolled and shows(view.win, view.preview.buf) then
    view.renderer.scrolled(view)
  end
end

---@param preview code_preview.Diff
---@param focus boolean
---@param lent? code_preview.LentWindow
---@return code_preview.View
local function build(preview, focus, lent)
  local name = config.get("layout")
  local layout = layouts[name]
  local left = lent or (focus and left_window.take(preview.buf) or nil)
  local before = left and left.before or arrangement.remember()
  local wish = { own_tab = layout.own_tab, panes = layout.renderer.panes }
  local win, panes = placement.open(preview.buf, wish, focus, left and left.win)
  local tab = vim.api.nvim_win_get_tabpage(win)
  local own_tab = tab ~= before.tab and tab or nil
  ---@type code_preview.View
  local view = {
    preview = preview,
    layout = name,
    renderer = panes < wish.panes and layouts.inline.renderer or layout.renderer,
    win = win,
    own_tab = own_tab,
    is_lent = lent ~= nil,
    before = before,
    borrowed = {},
    pinned = {},
    screen = placement.screen_size(),
    inside = false,
  }
  state.view = view
  editor.set_local(win, FRESH)
  -- Without "blank", :mksession leaves our windows out.
  borrow.flags(view, "sessionoptions", { "blank" })
  -- It would close a fold on a change as often as covers.lua opens it.
  borrow.flags(view, "foldclose", { "all" })
  return view
end

---Build the windows, unseen by autocommands. Entering them is a step of its own.
---@param preview code_preview.Diff
---@param focus boolean
---@param lent? code_preview.LentWindow It shows the buffer already.
---@return code_preview.View
function M.open(preview, focus, lent)
  highlights.define()
  if layouts[config.get("layout")].renderer.panes > 1 then
    buffers.load_original(preview)
  end
  return editor.quietly(function()
    local view = build(preview, focus, lent)
    -- A jump into the buffer lists it, which would put it in a bufferline and in a session file.
    vim.bo[preview.buf].buflisted = false
    bar.draw(view)
    view.renderer.open(view)
    for _, win in ipairs({ view.win, view.old_win }) do
      pinned.set(view, win, WHOLE_LINES)
    end
    M.draw(view)
    if view.overflow then
      warnings.show_overflow(view)
      M.draw(view)
    end
    local first = buffers.hunks(preview)[1]
    if preview.cursor then
      vim.api.nvim_win_call(view.win, function()
        vim.fn.cursor(preview.cursor[1], preview.cursor[2] + 1)
        vim.cmd("normal! zvzz")
      end)
    elseif first then
      view.renderer.jump(view, first)
    end
    M.scrolled(view)
    return view
  end)
end

---@param view code_preview.View
function M.enter(view)
  if vim.api.nvim_win_is_valid(view.win) then
    vim.cmd.stopinsert()
    view.inside = true
    arrangement.go_to(view.win)
  end
end

---@param view code_preview.View
---@param left boolean The user has put a buffer of their own in one of the windows.
function M.close(view, left)
  local preview = view.preview
  state.view = nil
  if shows(view.win, preview.buf) then
    preview.cursor = vim.api.nvim_win_get_cursor(view.win)
  end
  editor.quietly(function()
    view.renderer.close(view)
  end)
  if view.help_win then
    placement.close(view.help_win)
  end
  local wins = left and {} or { view.win, view.old_win }
  for _, buf in pairs({ preview.buf, preview.old_buf }) do
    vim.list_extend(wins, vim.fn.win_findbuf(buf))
  end
  if view.inside and not (left or view.is_lent) then
    arrangement.go_to(view.before.win)
  end
  warnings.close(view)
  for _, win in ipairs(wins) do
    if not (view.is_lent and win == view.win) then
      placement.close(win)
    end
  end
  if left and not view.is_lent then
    left_window.remember(view)
  end
  buffers.wipe(preview.old_buf)
  preview.old_buf = nil
  borrow.give_back(view)
  if not view.is_lent then
    arrangement.restore(view.before)
  end
end

return M
