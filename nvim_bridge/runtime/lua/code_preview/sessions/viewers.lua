-- A terminal buffer that shows a session. It has no job, so closing it can end nothing.
local activity = require("code_preview.screen.activity")
local colours = require("code_preview.sessions.colours")
local compat = require("code_preview.compat")
local goto_file = require("code_preview.sessions.goto_file")
local link = require("code_preview.sessions.link")
local names = require("code_preview.sessions.names")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local roster = require("code_preview.sessions.roster")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local window = require("code_preview.sessions.window")

local M = {}

local PASTE, PASTE_END = "\27[200~", "\27[201~"
local PASTE_MILLISECONDS = 150
local PAINT_START = "\27[?2026h"
-- Neovim's terminal takes a few milliseconds to parse this much.
local PIECE_BYTES = 64 * 1024
local PLAIN = "\27[=0;1u\27[?1000l\27[?1002l\27[?1003l\27[0m"

---@class (exact) code_preview.Viewer
---@field buf integer
---@field link code_preview.Link
---@field name? string The session's, once it has started.
---@field command? string[] What it was asked to start.
---@field channel? integer
---@field size? string As last asked for. Empty while hidden.
---@field colours? string As last reported.
---@field place? table Where the user was reading when its window closed.
---@field written? integer How many bytes of the first waiting frame the terminal has had.
---@field is_emptied? boolean Its terminal has had no output since it was cleared.
---@field in_paste? boolean The end of a paste is kept back.
---@field pid? integer The session's, once it has been listed.
---@field is_over? boolean
---@field has_exited? boolean
---@field is_dismissed? boolean

---@param viewer code_preview.Viewer
---@param text string
local function write(viewer, text)
  if state.viewers[viewer.buf] and viewer.channel then
    vim.api.nvim_chan_send(viewer.channel, text)
  end
end

---The viewer's session, if it is still listed. Its pid stays the same when it is renamed.
---@param viewer code_preview.Viewer
---@return code_preview.Session?
function M.session(viewer)
  viewer.pid = viewer.pid or (roster.named(viewer.name) or {}).pid
  return vim.tbl_filter(function(session)
    return session.pid == viewer.pid
  end, roster.all())[1]
end

---End the viewer's connection, and say why in its buffer.
---@param viewer code_preview.Viewer
---@param why string
function M.finish(viewer, why)
  if not viewer.is_over then
    viewer.is_over = true
    link.close(viewer.link)
    write(viewer, ("%s\r\n\27[J[%s. Enter closes this]"):format(PLAIN, notices.printable(why)))
    M.tidy_soon()
  end
end

function M.tidy_soon()
  state.sessions_changed = true
  scheduler.wake()
end

---Clear the terminal's screen and history, for a repaint.
---@param viewer code_preview.Viewer
local function empty(viewer)
  -- Older versions know no sequence for this. The one line that must stay is made blank.
  write(viewer, "\27[?1049l\27c\27[999B\n")
  local kept = vim.bo[viewer.buf].scrollback
  -- Only a lowering takes effect at once, and the history comes before the next redraw.
  for _, lines in ipairs({ 1, kept, math.max(kept - 1, 1), kept }) do
    vim.bo[viewer.buf].scrollback = lines
  end
  viewer.is_emptied = true
  viewer.place = nil
  window.follow(viewer.buf)
end

---A repaint replaces the history, so it waits until the user has done reading there.
---@param viewer code_preview.Viewer
---@return boolean
local function may_repaint(viewer)
  local is_typed_in = vim.fn.mode() == "t" and vim.api.nvim_get_current_buf() == viewer.buf
  return is_typed_in or not window.is_being_read(viewer.buf)
end

---Write a frame of output. Of a long paint, write the next piece, so that keys are handled between.
---
---A paint stays whole where its pieces would be seen. So does one for an emptied terminal, which
---would send keys and pastes in the wrong form until the paint's end gave it back its modes.
---@param viewer code_preview.Viewer
---@param output string
---@return boolean is_done
local function write_output(viewer, output)
  local first = (viewer.written or 0) + 1
  local is_cut = compat.synchronized_output
    and not viewer.is_emptied
    and #output - first > 2 * PIECE_BYTES
    and vim.startswith(output, PAINT_START)
  viewer.written = is_cut and output:find("\n", first + PIECE_BYTES, true) or nil
  viewer.is_emptied = false
  write(viewer, output:sub(first, viewer.written))
  if viewer.written then
    timers.start("paint" .. viewer.buf, 1, viewer.link.arrived)
  end
  return not viewer.written
end

---@param viewer code_preview.Viewer
local function receive(viewer)
  local took_all = link.receive(viewer.link, function(kind, payload)
    if not state.viewers[viewer.buf] or (kind == "r" and not may_repaint(viewer)) then
      return false
    elseif kind == "o" then
      return write_output(viewer, payload)
    elseif kind == "r" then
      empty(viewer)
    elseif kind == "x" then
      viewer.has_exited = true
      M.finish(viewer, ("%s exited with code %s"):format(viewer.name, payload))
    elseif kind == "e" then
      M.finish(viewer, payload)
    end
    return true
  end)
  if took_all and viewer.link.is_closed then
    M.finish(viewer, "The session's holder has gone, and its program with it")
  end
end

---@param viewer code_preview.Viewer
---@param keys string
local function on_input(viewer, keys)
  if viewer.is_over then
    -- Only Enter closes it. If any key did, the rest of a word would land in the user's file.
    if keys == "\r" then
      viewer.is_dismissed = true
      if viewer.has_exited and M.session(viewer) then
        reports.send("dismiss", { name = viewer.name })
      end
      M.tidy_soon()
    end
    return
  end
  -- Neovim takes a long paste in pieces, and older versions bracket each.
  if viewer.in_paste then
    keys = vim.startswith(keys, PASTE) and keys:sub(#PASTE + 1) or PASTE_END .. keys
  end
  viewer.in_paste = keys:sub(-#PASTE_END) == PASTE_END
  if viewer.in_paste then
    keys = keys:sub(1, -#PASTE_END - 1)
    timers.start("paste" .. viewer.buf, PASTE_MILLISECONDS, function()
      if viewer.in_paste then
        viewer.in_paste = false
        link.send(viewer.link, "i", PASTE_END)
      end
    end)
  end
  link.send(viewer.link, "i", keys)
end

---Tell the daemon its window's size and colours, or that it is hidden. Take the output that waited.
---@param viewer code_preview.Viewer
function M.report_size(viewer)
  local columns, rows = window.size(viewer.buf)
  local size = columns and activity.has_ui() and ("%d %d"):format(columns, rows) or ""
  local shown = size ~= "" and colours.current() or nil
  if shown and shown ~= viewer.colours then
    link.send(viewer.link, "c", shown)
  end
  viewer.colours = shown
  if size ~= viewer.size then
    viewer.size = size
    link.send(viewer.link, size == "" and "h" or "s", size)
  end
  if viewer.link.received ~= "" then
    receive(viewer)
  end
end

---Give the viewer and its buffer the session's name.
---@param viewer code_preview.Viewer
---@param name string
function M.set_name(viewer, name)
  viewer.name = name
  if state.viewers[viewer.buf] then
    vim.b[viewer.buf].code_preview_session = name
    names.give(viewer.buf, name)
  end
end

---@param viewer code_preview.Viewer
---@param name string
function M.attach(viewer, name)
  M.set_name(viewer, name)
  M.session(viewer)
  local failure = link.open(viewer.link, state.roster.record, name)
  if failure then
    M.finish(viewer, failure)
  end
end

---Make a viewer. Keys that are typed there wait for `attach`.
---@param place fun(buf: integer): integer Shows the buffer, and returns a window of it.
---@return code_preview.Viewer
function M.create(place)
  local buf = vim.api.nvim_create_buf(false, true)
  ---@type code_preview.Viewer
  local viewer
  viewer = {
    buf = buf,
    link = link.new(function()
      receive(viewer)
    end),
  }
  state.viewers[buf] = viewer
  require("code_preview.sessions.reviewing").map(buf)
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buf,
    callback = function()
      state.viewers[buf] = nil
      link.close(viewer.link)
    end,
  })
  -- Both come before TermOpen, whose handlers match the name and may map the same keys.
  names.give(buf, "...")
  goto_file.map(buf, function()
    return (M.session(viewer) or {}).folder or vim.fn.getcwd()
  end)
  vim.api.nvim_win_call(place(buf), function()
    viewer.channel = compat.open_raw_terminal(buf, function(_, _, _, keys)
      on_input(viewer, keys)
    end)
  end)
  return viewer
end

---Open a viewer in a new window, and go there.
---@return code_preview.Viewer
function M.open()
  local viewer = M.create(window.open)
  window.enter(viewer.buf)
  M.report_size(viewer)
  return viewer
end

return M
