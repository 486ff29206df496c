-- The latest turns in this Neovim's workspaces, as the daemon keeps them up to date.
local state = require("code_preview.state")

local M = {}

---@class code_preview.Turn A TurnSummary of protocol/turn.py.
---@field id string
---@field agent string
---@field owner string
---@field workspace string
---@field prompt string
---@field ended number
---@field ending string
---@field problem? string
---@field undoes? string
---@field unreviewed integer

---@return code_preview.Turn[] turns Newest first.
function M.all()
  return state.changesets and state.changesets.turns or {}
end

---The agents' turns in one workspace, from the one with this id on. Oldest first.
---@param id string
---@return code_preview.Turn[]
function M.since(id)
  local found = {}
  for _, turn in ipairs(vim.fn.reverse(vim.list_slice(M.all()))) do
    if turn.id == id or (found[1] and turn.workspace == found[1].workspace and not turn.undoes) then
      table.insert(found, turn)
    end
  end
  return found
end

---@param turn code_preview.Turn
---@return string
function M.time(turn)
  local ended = math.floor(turn.ended)
  local is_today = os.date("%x", ended) == os.date("%x")
  return tostring(os.date(is_today and "%H:%M" or "%b %d", ended))
end

---@param turn code_preview.Turn
---@return string
function M.title(turn)
  return ("%s, %s: %s"):format(turn.owner, M.time(turn), vim.fn.strcharpart(turn.prompt, 0, 40))
end

return M
