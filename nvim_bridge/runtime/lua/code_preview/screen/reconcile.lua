-- One pass of the scheduler. It takes in what the user did to the preview's windows, closes a
-- preview that has ended, opens the next, and then shows the notices that have waited. A review of a
-- changeset has its turn first (review/screen.lua).
local activity = require("code_preview.screen.activity")
local buffers = require("code_preview.preview.buffers")
local changes = require("code_preview.tree.changes")
local config = require("code_preview.config")
local decide = require("code_preview.preview.decide")
local editor = require("code_preview.editor")
local fate_of = require("code_preview.view.fate").of
local guard = require("code_preview.preview.guard")
local language_servers = require("code_preview.language_servers")
local lifecycle = require("code_preview.preview.lifecycle")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local placement = require("code_preview.view.placement")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local view = require("code_preview.view")

local RETRY_MILLISECONDS = 100

---The view, unless a review has it.
---@return code_preview.View?
local function preview_view()
  return state.view and not state.view.is_lent and state.view or nil
end

---Take in what the user did to the preview's windows and buffers.
local function observe()
  local current = preview_view()
  local fate = current and fate_of(current)
  for _, preview in ipairs(lookup.pending()) do
    local wiped = preview.buf and not buffers.is_loaded(preview.buf)
    local closed = wiped or (current and current.preview == preview and fate == "closed")
    if closed and guard.refuses(preview) then
      guard.set_aside(preview)
      fate = "left"
    elseif closed then
      decide.close(preview)
    end
  end
  if fate == "left" then
    for _, preview in ipairs(state.previews) do
      preview.parked, preview.announced = true, false
    end
  end
  return fate
end

---Resume a review whose buffer the user has come back to, as with CTRL-O or CTRL-^.
local function resume_under_cursor()
  local preview = not state.view and not state.asked_for and lookup.under_cursor() --[[@as any]]
  if preview and preview.parked and not preview.sent and not editor.is_float(0) then
    preview.cursor = vim.api.nvim_win_get_cursor(0)
    state.asked_for = preview
    for _, each in ipairs(state.previews) do
      each.parked = false
    end
  end
end

---@param preview code_preview.Preview
---@return boolean
local function is_wanted_here(preview)
  return not config.get("visible_only")
    or preview.opened
    or preview.held
    or editor.is_visible(preview.path)
end

---@return code_preview.Preview?
local function next_preview()
  local first
  for _, preview in ipairs(lookup.pending()) do
    -- A decision may yet be refused, and that preview comes first.
    if preview.sent then
      return nil
    elseif preview.refusal and not preview.parked then
      return preview
    elseif not first and not preview.parked and is_wanted_here(preview) then
      first = preview
    end
  end
  return (state.carry_focus or config.get("auto_open")) and first or nil
end

---How long an ended preview stays under the cursor. Keys that were meant for it would otherwise
---land in the user's own file, or decide the next preview unseen.
---@param preview code_preview.Preview
---@return number? milliseconds Nil until they stop typing.
local function until_it_may_go(preview)
  local wait = activity.until_idle()
  if not wait then
    return nil
  elseif preview.sent then
    return lookup.pending()[1] and wait or 0
  end
  -- They did not end it, and may be about to decide: they need time to see that it is over.
  preview.ended_at = preview.ended_at or timers.now()
  local notice = state.unfocused and 0 or 2 * config.get("idle_ms")
  return math.max(wait, preview.ended_at + notice - timers.now())
end

---Whether the view was fitted in beside the terminal that has the cursor. Built again for someone
---who goes to it, it gets the room that its layout calls for.
---@param current code_preview.View
---@return boolean
local function is_squeezed(current)
  return activity.in_terminal() and not current.own_tab
end

---Close the view if its preview has ended, was left, or must give way to another.
---@param fate? string
---@return number? wait
local function close_if_due(fate)
  local current, asked_for = preview_view(), state.asked_for
  if not current then
    return nil
  end
  local preview = current.preview --[[@as code_preview.Preview]]
  if fate == "intact" and asked_for == preview and is_squeezed(current) then
    fate = "stale"
  end
  if fate == "intact" and not (preview.ending or (asked_for and asked_for ~= preview)) then
    return nil
  end
  local in_its_tab = current.own_tab == vim.api.nvim_get_current_tabpage()
  if fate == "intact" and not asked_for and in_its_tab and activity.in_floating_terminal() then
    -- Closing the tab would close that terminal's window too.
    return nil
  end
  if fate == "intact" and not asked_for and view.has_cursor(current) then
    local wait = until_it_may_go(preview)
    if not wait and state.unfocused then
      vim.cmd.stopinsert()
    end
    if wait ~= 0 then
      return wait or RETRY_MILLISECONDS
    end
  end
  -- After :q the cursor is back in the user's own buffer, and unsaved work there keeps it.
  state.carry_focus = current.inside and fate ~= "left" and not activity.in_unsaved_work()
  state.is_returning = current.inside and fate ~= "left"
  if fate == "stale" and current.inside then
    state.asked_for = asked_for or preview
  end
  view.close(current, fate == "left")
end

---@param preview code_preview.Preview
---@param focus boolean
local function show(preview, focus)
  local ok, failure = pcall(lifecycle.show, preview, focus)
  if not ok then
    preview.sent = preview.text
    preview.parked = true
    reports.send("failed", { id = preview.id, cause = tostring(failure) })
    notices.warn("cannot show a preview: " .. tostring(failure))
  end
end

---Show the preview that was asked for, or else the next one once the user has paused.
---@return number? wait
local function open_if_due()
  local asked_for = state.asked_for
  state.asked_for = nil
  if asked_for and not asked_for.ending then
    asked_for.parked = false
    return show(asked_for, true)
  end
  local preview = not state.view and activity.has_ui() and next_preview()
  if not preview then
    return nil
  end
  local wait = activity.until_idle()
  local keeps_cursor = activity.in_terminal() or activity.in_unsaved_work()
  if wait == 0 and (state.carry_focus or not keeps_cursor) then
    show(preview, true)
    guard.raise(preview)
  elseif wait == 0 or activity.in_terminal() or (state.unfocused and not wait) then
    -- Otherwise it waits, and the next change of windows brings another pass.
    if placement.has_room_beside_cursor() then
      show(preview, false)
    end
  else
    return wait or RETRY_MILLISECONDS
  end
end

---Say that a preview waits, unless it is about to open or the bar shows the queue.
local function announce()
  local current = state.view
  local waiting = {}
  if current and vim.api.nvim_win_is_valid(current.win) and view.is_on_screen(current) then
    return
  end
  for _, preview in ipairs(lookup.pending()) do
    local has_windows = current and current.preview == preview
    if not (preview.announced or preview.sent or has_windows) and is_wanted_here(preview) then
      preview.announced = true
      table.insert(waiting, preview)
    end
  end
  if #waiting > 0 then
    local what = #waiting == 1 and waiting[1].display_path .. " waits"
      or #waiting .. " previews wait"
    notices.say(what .. " for :CodePreview")
  end
end

---Give the keys back to a terminal, once nothing follows what was decided.
local function return_if_due()
  if state.is_returning and not (state.view or state.carry_focus) then
    require("code_preview.sessions.reviewing").return_to_terminal(state.typed_in)
    state.is_returning = nil
    state.typed_in = nil
  end
end

---@param nested boolean
---@return number? wait Milliseconds until there may be more to do.
return function(nested)
  local has_news = state.notices[1]
    or state.unpublished
    or state.sessions_changed
    or state.requests[1]
    or (state.status or "") ~= require("code_preview").status()
  if not (state.previews[1] or state.view or state.review or has_news) then
    return nil
  elseif activity.lock(nested) then
    return RETRY_MILLISECONDS
  end
  if state.sessions_changed then
    require("code_preview.sessions").tidy()
  end
  if state.review then
    require("code_preview.review.screen").update(state.review)
  end
  local wait = close_if_due(observe())
  lifecycle.discard_ended()
  resume_under_cursor()
  wait = wait or open_if_due()
  guard.lift_if_due()
  if state.view or not (wait or next(vim.tbl_filter(lifecycle.is_deciding, state.previews))) then
    state.carry_focus = false
  end
  if state.view then
    view.refresh(state.view)
  end
  if not wait or not activity.until_idle() or wait > config.get("idle_ms") then
    announce()
  end
  local status = require("code_preview").status()
  if state.status ~= status then
    state.status = status
    vim.cmd("redrawstatus!")
  end
  if state.requests[1] then
    require("code_preview.requests.window").reconcile()
  end
  return_if_due()
  language_servers.update()
  changes.publish()
  notices.flush()
  return wait
end
