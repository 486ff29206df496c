-- Looks sessions up, in the list that the daemon last sent.
local notices = require("code_preview.screen.notices")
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

---Whether this Neovim runs in a session. Its environment has the name that the session began with.
---@param session code_preview.Session
---@return boolean
function M.is_around(session)
  return (session.started_as or session.name) == vim.env.CODE_PREVIEW_SESSION
end

---The sessions that this Neovim can show: all but the one that it runs in.
---@return code_preview.Session[]
function M.others()
  return vim.tbl_filter(function(session)
    return not M.is_around(session)
  end, M.all())
end

---Those, and after them the resumable ones.
---@return code_preview.Session[]
function M.showable()
  return vim.list_extend(M.others(), state.roster and state.roster.resumable or {})
end

---Count the sessions as resumable, since the daemon has gone. The next one lists those that run on.
function M.forget()
  for _, session in ipairs(M.all()) do
    if not session.killed then
      local left = { name = session.name, command = session.command, folder = session.folder }
      left.state = "resumable"
      table.insert(state.roster.resumable, left)
    end
    state.roster.sessions = {}
    state.sessions_changed = true
  end
end

---Whether a session belongs to this project: one of the two folders lies in the other.
---@param session code_preview.Session
---@return boolean
function M.is_here(session)
  local here = vim.fn.resolve(vim.fn.getcwd()) .. "/"
  local there = session.folder .. "/"
  return vim.startswith(here, there) or vim.startswith(there, here)
end

---Its line in a picker.
---@param session code_preview.Session
---@return string
function M.label(session)
  local folder = vim.fn.fnamemodify(session.folder, ":~")
  return notices.printable(("%s  %s  %s"):format(session.name, session.state, folder))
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
