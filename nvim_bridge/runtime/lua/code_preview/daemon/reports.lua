-- Sends reports to the daemon, and notices when it has gone.
--
-- The daemon calls bridge.lua, and waits for its answers. Nothing here waits for the daemon: a report
-- is a notification, and its outcome comes back through the bridge. presence.lua reports where this
-- Neovim works, and program.lua runs a `code-preview` command for what needs a new process.
local endings = require("code_preview.preview.endings")
local requests = require("code_preview.requests")
local roster = require("code_preview.sessions.roster")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

-- A turn's indicators may stand for days.
local PING_MILLISECONDS, SLOW_PING_MILLISECONDS = 500, 5000

---Forget a daemon that has gone. Nobody waits for its previews' answers any more.
function M.forget()
  state.channel, state.recording = nil, {}
  state.longest = nil
  state.rests = nil
  state.changesets = nil
  endings.lose_all()
  require("code_preview.daemon.calls").lose_all()
  requests.lose_all()
  for _, preview in ipairs(state.previews) do
    preview.ending = preview.ending or "aborted"
  end
  roster.forget()
  require("code_preview.tree.changes").clear()
  scheduler.wake()
end

---@param name string
---@param fields? table
---@return boolean sent
function M.send(name, fields)
  if not state.channel then
    return false
  end
  -- A failed send is the only sign of a closed channel that every version gives.
  local sent = pcall(vim.rpcnotify, state.channel, name, fields or vim.empty_dict())
  if not sent then
    M.forget()
  end
  return sent
end

---Notice the daemon's death, for as long as it would leave something behind.
function M.watch()
  local is_urgent = state.previews[1] or roster.waiting()[1] or endings.any_at_stake()
  is_urgent = is_urgent or (state.rests or {})[1] or next(state.calls) or requests.pending()[1]
  timers.start("ping", is_urgent and PING_MILLISECONDS or SLOW_PING_MILLISECONDS, function()
    if (is_urgent or next(state.changes) or state.review) and M.send("ping") then
      M.watch()
    end
  end)
end

return M
