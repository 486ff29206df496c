-- :CodePreview ask and :CodePreview send, which type into an agent's session.
--
-- This file gathers what the user points at, and picks the session. The daemon writes the prompt,
-- keeps back what is private, and types it only where the agent reads a prompt.
local config = require("code_preview.config")
local control = require("code_preview.daemon.control")
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")
local privacy = require("code_preview.context.privacy")
local reports = require("code_preview.daemon.reports")
local roster = require("code_preview.sessions.roster")
local showing = require("code_preview.sessions.showing")
local unsent = require("code_preview.sessions.unsent")

local M = {}

-- The daemon quotes no more than this either.
local MOST_LINES = 400

---An Excerpt of protocol/asking.py: the range, or without one the whole file and the cursor's line.
---@param range? integer[]
---@return table?
local function excerpt(range)
  if not editor.file_path(0) then
    return nil
  end
  local first, last = unpack(range or { vim.fn.line(".") })
  local found = { path = vim.api.nvim_buf_get_name(0), first = first, last = last }
  if privacy.shared_name(0) then
    found.is_unsaved = vim.bo.modified
    found.lines = last
        and last - first < MOST_LINES
        and vim.api.nvim_buf_get_lines(0, first - 1, last, true)
      or nil
    local all = vim.tbl_map(function(each)
      return {
        first = each.lnum + 1,
        last = (each.end_lnum or each.lnum) + 1,
        severity = vim.diagnostic.severity[each.severity],
        message = each.message,
      }
    end, vim.diagnostic.get(0))
    found.diagnostics = all[1] and all or nil
  else
    found.is_private = true
  end
  return found
end

---@param sessions code_preview.Session[]
---@param fits fun(session: code_preview.Session): any
---@return code_preview.Session[] fitting Or all of them, if none fits.
local function prefer(sessions, fits)
  local fitting = vim.tbl_filter(fits, sessions)
  return fitting[1] and fitting or sessions
end

---@param session code_preview.Session
---@return boolean
local function is_in_view(session)
  local viewer = showing.viewer_of(session)
  return viewer ~= nil and vim.fn.bufwinid(viewer.buf) ~= -1
end

---Whether a session holds an agent that we know, or the one that `agent.command` names. Any other
---program, such as a shell, could run a prompt's lines as commands.
---@param session code_preview.Session
---@return boolean
local function takes_prompts(session)
  local is_named = table.concat(session.command, " ") == config.get("agent.command")
  return session.state ~= "exited" and (session.agent ~= nil or is_named)
end

---The agents that the user may mean: those in view, or else those of this project.
---@return code_preview.Session[]
local function candidates()
  local found = vim.tbl_filter(function(each)
    return takes_prompts(each) and (roster.is_here(each) or is_in_view(each))
  end, roster.others())
  return prefer(prefer(prefer(found, roster.is_here), is_in_view), function(each)
    return each.folder == vim.fn.resolve(vim.fn.getcwd())
  end)
end

---@param sessions code_preview.Session[]
---@param method string
---@param params table
---@param done fun(problem: string?)
local function type_into(sessions, method, params, done)
  ---@param session? code_preview.Session
  local function call(session)
    if not session then
      done("no session was picked")
      return
    end
    local target = { name = session.name, agent = session.agent }
    control.call(method, vim.tbl_extend("error", params, target), function(result, problem)
      if result then
        notices.say(result.notice)
      end
      done(problem)
    end)
  end
  if #sessions == 1 then
    call(sessions[1])
  elseif sessions[1] then
    vim.ui.select(
      sessions,
      { prompt = "Send to", kind = "code_preview", format_item = roster.label },
      call
    )
  else
    done("no agent has a session in this project")
  end
end

---@param text string
---@param about? table
local function ask(text, about)
  type_into(candidates(), "session/ask", { text = text, excerpt = about }, function(problem)
    if problem then
      unsent.keep(text, about)
      notices.warn(problem .. "; :CodePreview ask has your text")
    else
      unsent.forget(text)
    end
  end)
end

---@param request code_preview.Request
function M.ask(request)
  if request.text ~= "" then
    ask(request.text, excerpt(request.range))
  elseif vim.fn.getcmdwintype() ~= "" then
    notices.warn("close the command-line window first")
  else
    unsent.open(excerpt(request.range), ask)
  end
end

---@param request code_preview.Request
function M.send(request)
  local named = request.text ~= "" and vim.fn.fnamemodify(request.text, ":p") or nil
  local path = named or editor.file_path(0)
  local first, last = unpack(request.range or {})
  local sessions = candidates()
  if not path then
    notices.warn("this buffer is not a file")
  elseif vim.fn.getftype(path) == "" then
    notices.warn(path .. " is not on disk, where the agent reads it")
  elseif sessions[1] then
    type_into(
      sessions,
      "session/mention",
      { path = path, first = first, last = last },
      function(problem)
        if problem then
          notices.warn(problem)
        end
      end
    )
  -- An agent outside a session can be reached only over its IDE connection.
  elseif
    not reports.send(
      "mention",
      { filePath = path, lineStart = first and first - 1, lineEnd = last and last - 1 }
    )
  then
    notices.warn("the daemon is not running")
  end
end

return M
