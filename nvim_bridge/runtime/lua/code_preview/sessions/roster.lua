-- Looks sessions up, in the list that the daemon last sent.
local state = require("code_preview.state")

local M = {}

---@return code_preview.Session[]
function M.all()
  return state.roster and state.roster.sessions or {}
end

---@param name? string
---@return code_preview.Session?
function M.named(name)
  return vim.tbl_filter(function(session)
    return session.name == name
  end, M.all())[1]
end

---The sessions that this Neovim can show: all but the one that it runs in.
---@return code_preview.Session[]
function M.others()
  return vim.tbl_filter(function(session)
    return session.name ~= vim.env.CODE_PREVIEW_SESSION
  end, M.all())
end

---The names of the sessions that need the user.
---@return string[]
function M.waiting()
  local names = {}
  for _, session in ipairs(M.all()) do
    names[#names + 1] = session.state == "waiting" and session.name or nil
  end
  return names
end

---Whether the preview's agent runs in a session.
---@param preview code_preview.Preview
---@return boolean
function M.owns(preview)
  return vim.tbl_filter(function(session)
    return vim.tbl_contains(session.previews, preview.id)
  end, M.all())[1] ~= nil
end

return M
