-- :CodePreview agent, :CodePreview rename and :CodePreview dismiss.
local config = require("code_preview.config")
local control = require("code_preview.daemon.control")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local roster = require("code_preview.sessions.roster")
local showing = require("code_preview.sessions.showing")
local state = require("code_preview.state")
local viewers = require("code_preview.sessions.viewers")

local M = {}

---Split a command. Quotes and backslashes group words as in a shell, and nothing is expanded.
---@param text string
---@return string[]? words Nil if a quote is left open.
local function words_of(text)
  local words, word, quote, escaped = {}, nil, nil, false
  for character in (text .. " "):gmatch(".") do
    if escaped then
      word, escaped = (word or "") .. character, false
    elseif character == "\\" and quote ~= "'" then
      escaped = true
    elseif character == quote or (not quote and character:find("['\"]")) then
      word, quote = word or "", not quote and character or nil
    elseif not quote and character:find("[ \t]") then
      words[#words + 1], word = word, nil
    else
      word = (word or "") .. character
    end
  end
  return not word and words or nil
end

---Show the session that runs this command in this project, or else start it.
---@param text string It may begin with `--name NAME`.
---@param always_new boolean
local function by_command(text, always_new)
  local name, command = text:match("^%-%-name[= ]%s*(%S+)%s*(.*)")
  command = command == "" and config.get("agent.command") or command or text
  local words = words_of(command)
  if not (words and words[1]) then
    notices.warn(words and "no command is given" or "a quote is not closed in: " .. text)
    return
  end
  local running = vim.tbl_filter(function(each)
    return each.state ~= "exited" and roster.is_here(each) and vim.deep_equal(each.command, words)
  end, roster.others())[1]
  if running and not (always_new or name) then
    showing.view(running, showing.toggle)
  else
    showing.start(words, name, always_new)
  end
end

---@param sessions code_preview.Session[]
---@param command string It is offered too, to be started here.
local function pick(sessions, command)
  ---@param choice code_preview.Session|string
  ---@return string
  local function label(choice)
    return type(choice) == "string" and notices.printable("Start " .. choice .. " here")
      or roster.label(choice --[[@as code_preview.Session]])
  end
  local options = { prompt = "Sessions", kind = "code_preview", format_item = label }
  vim.ui.select(vim.list_extend(sessions, { command }), options, function(choice)
    if type(choice) == "string" then
      by_command(choice, true)
    elseif choice then
      showing.view(choice, showing.show)
    end
  end)
end

---A name means that session, wherever it runs. Any other text is a command.
---@param text string
local function by_name(text)
  local named = vim.tbl_filter(function(each)
    return each.name == text
  end, roster.showable())[1]
  local is_command = vim.fn.executable(text) == 1
  if named and named.state == "resumable" and is_command and not roster.is_here(named) then
    -- Either reading would start a program, so neither is taken unasked.
    pick({ named }, text)
  elseif named then
    local is_needed = named.state == "waiting" and vim.b.code_preview_session ~= text
    showing.view(named, is_needed and showing.show or showing.toggle)
  elseif roster.named(text) and not is_command then
    notices.warn(("this Neovim is inside %s, which cannot show itself"):format(text))
  else
    by_command(text, false)
  end
end

---With no argument: a session that waits, this project's first, or else this project's only one.
local function by_need()
  local all = roster.showable()
  local here = vim.tbl_filter(roster.is_here, roster.others())
  local waiting = vim.tbl_filter(function(each)
    return each.state == "waiting"
  end, vim.list_extend(vim.list_slice(here), all))[1]
  if waiting then
    showing.view(waiting, showing.show)
  elseif #here == 1 then
    showing.view(here[1], showing.toggle)
  elseif roster.others()[1] or vim.tbl_filter(roster.is_here, all)[1] then
    pick(all, config.get("agent.command"))
  else
    by_command(config.get("agent.command"), false)
  end
end

---@param request code_preview.Request
function M.run(request)
  -- A failed ping makes us forget the sessions of a daemon that has gone.
  reports.send("ping")
  local current = state.viewers[vim.api.nvim_get_current_buf()]
  if not state.roster then
    notices.warn("the daemon is not running")
  elseif vim.fn.getcmdwintype() ~= "" then
    notices.warn("close the command-line window first")
  elseif request.force then
    by_command(request.text ~= "" and request.text or config.get("agent.command"), true)
  elseif request.text ~= "" then
    by_name(request.text)
  elseif current then
    showing.toggle(current)
  else
    by_need()
  end
end

---Go to a session that is not resumable. It is never hidden or started.
---@param name string
---@return boolean is_found False too for the one that this Neovim runs in.
function M.show(name)
  local session = roster.named(name)
  if not (session and vim.tbl_contains(roster.others(), session)) then
    return false
  end
  showing.view(session, showing.show)
  return true
end

---Make a call about a session, and say `done` or why it failed.
---@param method string
---@param params table
---@param done string
local function call(method, params, done)
  control.call(method, params, function(_, problem)
    notices.say(problem or done, problem and vim.log.levels.WARN)
  end)
end

---Rename the session that is named first, or the one under the cursor, or this project's only one.
---@param request code_preview.Request
function M.rename(request)
  local words = vim.split(request.text, "%s+", { trimempty = true })
  local current = state.viewers[vim.api.nvim_get_current_buf()]
  local here = vim.tbl_filter(roster.is_here, roster.others())
  local meant = current and viewers.session(current) or (#here == 1 and here[1])
  local old = #words == 2 and words[1] or (#words == 1 and meant and meant.name)
  if not old then
    notices.warn("rename takes a session's name, and then its new one")
    return
  end
  local new = words[#words]
  call("session/rename", { name = old, new_name = new }, ("%s is now %s"):format(old, new))
end

---Take an exited or resumable session off the list.
---@param request code_preview.Request
function M.dismiss(request)
  if request.text == "" then
    notices.warn("dismiss takes a session's name")
  else
    call("session/dismiss", { name = request.text }, "dismissed " .. request.text)
  end
end

---@param lead string
---@return string[]
function M.complete(lead)
  local names = vim.tbl_map(function(session)
    return session.name
  end, roster.showable())
  for _, name in ipairs(lead ~= "" and vim.fn.getcompletion(lead, "shellcmd") or {}) do
    names[#names + 1] = not vim.tbl_contains(names, name) and name or nil
  end
  return vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, names)
end

return M
