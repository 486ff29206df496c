-- The functions that a user's configuration calls. See :help code-preview.
--
-- The rest of the plugin is a view of the daemon's state, in folders by job:
--
--   daemon/    The daemon says which previews should exist, and hears what the user did.
--   screen/    Decides when the screen may change, and brings it into line with the state.
--   preview/   One preview: its buffers, its keys, and the decision on it.
--   requests/  The commands, plans and questions that agents wait for.
--   view/      The windows of the preview that is on show.
--   context/   What an agent may ask about the editor: selections, diagnostics, open files.
--   language_servers/  Has the user's language servers judge a preview.
--   review/    A changeset's files beside a panel, to read, keep, undo or stage them.
--   sessions/  Terminal buffers that show the daemon's sessions.
--   tree/      Indicators in file trees.
--
-- An edit arrives in daemon/bridge.lua, which adds it to state.lua and wakes screen/scheduler.lua.
-- screen/reconcile.lua shows it once the user pauses. Their :w is checked by preview/consent.lua
-- and sent by preview/decide.lua. The windows close only when the daemon says that it has ended.
local lookup = require("code_preview.preview.lookup")
local requests = require("code_preview.requests")
local roster = require("code_preview.sessions.roster")
local state = require("code_preview.state")

local M = {}

---Text for a statusline. It is empty when nothing waits. A session's name can hold no `%`.
---@return string
function M.status()
  local count = #lookup.pending()
  local parts = {}
  local waiting = roster.waiting()
  parts[1] = count > 0 and ("%d preview%s"):format(count, count > 1 and "s" or "") or nil
  local asked = #requests.pending()
  parts[#parts + 1] = asked > 0 and ("%d request%s"):format(asked, asked > 1 and "s" or "") or nil
  local unread = state.changesets and state.changesets.unread or 0
  parts[#parts + 1] = unread > 0 and ("%d unread"):format(unread) or nil
  parts[#parts + 1] = waiting[1] and "waiting: " .. table.concat(waiting, ", ") or nil
  for _, rest in ipairs(state.rests or {}) do
    parts[#parts + 1] = "let through: " .. rest.short_owner:gsub("%%", "")
  end
  return table.concat(parts, ", ")
end

---@return code_preview.Session[]
function M.sessions()
  return vim.deepcopy(roster.all())
end

---Each file that an agent is touching, and how.
---@return table<string, code_preview.Status>
function M.changes()
  return vim.deepcopy(state.changes)
end

return M
