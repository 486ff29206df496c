-- What the daemon calls. It records what is wanted, and leaves the screen to the scheduler.
local activity = require("code_preview.screen.activity")
local autocommands = require("code_preview.autocommands")
local calls = require("code_preview.daemon.calls")
local changes = require("code_preview.tree.changes")
local config = require("code_preview.config")
local context = require("code_preview.context")
local corrections = require("code_preview.preview.corrections")
local decide = require("code_preview.preview.decide")
local endings = require("code_preview.preview.endings")
local explanation = require("code_preview.preview.explanation")
local follow = require("code_preview.context.follow")
local language_servers = require("code_preview.language_servers")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local presence = require("code_preview.daemon.presence")
local reports = require("code_preview.daemon.reports")
local requests = require("code_preview.requests")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local uv = require("code_preview.compat").uv
local written = require("code_preview.language_servers.written")

local M = {}

---@param channel integer
---@param pidfiles string
---@return table
function M.attach(channel, pidfiles)
  reports.forget()
  state.channel, state.selection.sent = channel, nil
  state.focused_at = state.focused_at or timers.now()
  autocommands.define()
  presence.write_pidfile(pidfiles)
  config.report_problems()
  corrections.prune_if_due()
  if state.review then
    -- The daemon hears no report before this call has returned.
    vim.schedule(require("code_preview.review").rejoin)
  end
  return presence.describe(false)
end

---@param notice table A Notice of protocol/preview.py.
local function take_notice(notice)
  local preview = lookup.with_id(notice.id)
  if preview then
    decide.refused(preview, notice.text, notice.merged)
    if notice.merged and state.view and state.view.preview == preview then
      state.view.stale = true
    end
  elseif not notice.id then
    local hint = notice.command and "; :CodePreview " .. notice.command or ""
    notices.say(notice.text .. hint, notice.warning and vim.log.levels.WARN or nil)
  end
end

---@param message table A Sync of protocol/editor.py.
function M.sync(message)
  for _, ended in ipairs(message.ended) do
    local preview = lookup.with_id(ended.id)
    if preview then
      preview.ending, preview.applied = ended.ending, ended.applied
    end
  end
  for _, ending in ipairs(message.endings) do
    endings.hear(ending)
  end
  language_servers.group(message.opened)
  for _, preview in ipairs(message.opened) do
    preview.text, preview.comments = preview.new, {}
    table.insert(state.previews, preview)
  end
  requests.hear(message)
  explanation.update(message.explanations)
  for _, notice in ipairs(message.notices) do
    take_notice(notice)
  end
  for _, path in ipairs(message.writes) do
    follow.expect(path)
  end
  -- An indicator changes when a tool has ended, also if no preview showed what it wrote.
  local touched = {}
  for index, change in ipairs(message.changes) do
    changes.set(change.path, change.status)
    touched[index] = change.path
  end
  written.announce(touched)
  if message.sessions then
    state.roster, state.sessions_changed = message.sessions, true
  end
  state.recording = message.recording or state.recording
  state.longest = message.longest or state.longest
  require("code_preview.longest").open_claimed()
  if message.rests then
    state.rests = message.rests
  end
  for _, answer in ipairs(message.answers) do
    calls.answered(answer)
  end
  if message.changesets then
    state.changesets = message.changesets
    if state.review then
      require("code_preview.review.following").refresh(message.changesets.has_turn_ended)
    end
  end
  if message.opened[1] then
    config.report_problems()
  end
  reports.watch()
  scheduler.wake()
end

---@param preview_id string
---@return boolean
local function is_looking(preview_id)
  local view = state.view
  return view ~= nil
    and view.preview.id == preview_id
    and activity.is_attended()
    and vim.tbl_contains(vim.api.nvim_tabpage_list_wins(0), view.win)
end

---@param question string
---@param arguments table
---@param deadline number Seconds since 1970. After it nobody waits, so nothing is done.
---@return code_preview.Reply
function M.ask(question, arguments, deadline)
  local seconds, microseconds = uv.gettimeofday()
  if seconds + microseconds / 1e6 > deadline then
    return { busy = "it answered too late" }
  elseif question == "looking" then
    return { value = is_looking(arguments.id) or requests.is_looked_at(arguments.id) }
  elseif question == "focused" then
    return { value = not state.unfocused }
  elseif question == "terminal" then
    return { value = activity.is_attended() and requests.focused_terminal() or nil }
  end
  -- Stack level 2 is the daemon's own call. A third means that a plugin is running the event loop.
  return context[question](arguments, activity.lock(debug.getinfo(3, "l") ~= nil))
end

return M
