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

---Whether the user has been at this request, and can do nothing more about it here. It may stay
---listed for long, since some agents tell nobody that their prompt was dismissed.
---@param request code_preview.ShownRequest
---@return boolean
local function is_passed(request)
  return request.was_entered == true and not request.acts[1]
end

---The item to go to. A request that was passed does not stand in the way of what else waits here.
---@param id string
---@return string
local function first_from(id)
  local is_in_the_way = false
  local other = lookup.pending()[1]
  for _, request in ipairs(requests.pending()) do
    is_in_the_way = is_in_the_way or (request.id == id and is_passed(request))
    other = other or (not is_passed(request) and request or nil)
  end
  return is_in_the_way and other and other.id or id
end

function M.go()
  local longest = state.longest or {}
  local sessions = require("code_preview.sessions.command")
  if longest.id then
    if not open(first_from(longest.id)) then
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
