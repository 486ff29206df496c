-- What users' configuration calls. See :help code-preview.
local lookup = require("code_preview.preview.lookup")
local roster = require("code_preview.sessions.roster")
local state = require("code_preview.state")

local M = {}

---Text for a statusline. It is empty when nothing waits. A session's name can hold no `%`.
---@return string
function M.status()
  local count = #lookup.proposed()
  local parts, waiting = {}, roster.waiting()
  parts[1] = count > 0 and ("%d preview%s"):format(count, count > 1 and "s" or "") or nil
  parts[#parts + 1] = waiting[1] and "waiting: " .. table.concat(waiting, ", ") or nil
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
