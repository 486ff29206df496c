-- :CodePreview with no argument goes to whatever has waited longest, in any project.
--
-- The daemon keeps every Neovim told of what that is. A preview or request that this Neovim does not
-- have is claimed: the daemon moves it here, and it opens when it arrives.
local bulk = require("code_preview.preview.bulk")
local lookup = require("code_preview.preview.lookup")
local reports = require("code_preview.daemon.reports")
local requests = require("code_preview.requests")
local state = require("code_preview.state")

local M = {}

---@param id string
---@return boolean is_here
local function open(id)
  local preview = lookup.with_id(id)
  if preview then
    bulk.go_to(preview)
  end
  return preview ~= nil or requests.open(id)
end

function M.go()
  local longest = state.longest or {}
  local sessions = require("code_preview.sessions.command")
  if longest.id then
    if not open(longest.id) then
      state.claimed = longest.id
      reports.send("claim", { id = longest.id })
    end
  elseif not (longest.session and sessions.show(longest.session)) then
    bulk.go_to_oldest()
  end
end

---Open what was claimed, if the daemon's latest message has brought it.
function M.open_claimed()
  if state.claimed and open(state.claimed) then
    state.claimed = nil
  end
end

return M
