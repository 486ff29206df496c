-- :CodePreview agent
local colours = require("code_preview.sessions.colours")
local config = require("code_preview.config")
local notices = require("code_preview.screen.notices")
local program = require("code_preview.daemon.program")
local reports = require("code_preview.daemon.reports")
local roster = require("code_preview.sessions.roster")
local state = require("code_preview.state")
local viewers = require("code_preview.sessions.viewers")
local window = require("code_preview.sessions.window")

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

---@param session code_preview.Session
---@return boolean
local function is_here(session)
  local here, there = vim.fn.resolve(vim.fn.getcwd()) .. "/", session.folder .. "/"
  return vim.startswith(here, there) or vim.startswith(there, here)
end

---@param viewer code_preview.Viewer
local function show(viewer)
  local win = window.in_this_tab(viewer.buf)[1]
  if win then
    viewer.place = window.place(win)
  else
    window.open(viewer.buf)
  end
  window.enter(viewer.buf, viewer.place)
  viewers.report_size(viewer)
end

---@param viewer code_preview.Viewer
local function toggle(viewer)
  local windows = window.in_this_tab(viewer.buf)
  if windows[1] then
    vim.tbl_map(window.close, windows)
  else
    show(viewer)
  end
end

---@param fits fun(viewer: code_preview.Viewer): boolean
---@return code_preview.Viewer?
local function viewer_that(fits)
  return vim.tbl_filter(fits, vim.tbl_values(state.viewers))[1]
end

---@param session code_preview.Session
---@param action fun(viewer: code_preview.Viewer) What to do if it has a viewer already.
local function view(session, action)
  local viewer = viewer_that(function(each)
    local shown = viewers.session(each)
    return shown ~= nil
      and shown.pid == session.pid
      and (shown.state == "exited" or not each.is_over)
  end)
  if viewer then
    action(viewer)
  else
    viewers.attach(viewers.open(), session.name)
  end
end

---@param words string[]
local function start(words)
  local folder = vim.fn.getcwd()
  local viewer = viewers.open()
  local columns, rows = window.size(viewer.buf)
  local size = ("%dx%d"):format(math.max(columns or 80, 2), math.max(rows or 24, 2))
  local arguments =
    { "session", "start", "--detach", "--size", size, "--colours", colours.current() }
  vim.list_extend(arguments, { "--", unpack(words) })
  viewer.command = words
  program.run(state.roster.command, arguments, folder, function(output, problems)
    viewer.command = nil
    if output then
      vim.tbl_map(notices.warn, problems)
      viewers.attach(viewer, output)
    else
      notices.warn(problems[#problems])
      viewers.finish(viewer, problems[#problems])
    end
  end)
end

---The session that the argument names, or that runs that command in this project.
---@param text string
---@param words string[]
---@return code_preview.Session?
local function meant(text, words)
  local others = roster.others()
  local named = roster.named(text)
  -- Another project's `claude` is not meant by that command here.
  if
    named
    and vim.tbl_contains(others, named)
    and (is_here(named) or vim.fn.fnamemodify(named.command[1], ":t") ~= text)
  then
    return named
  end
  return vim.tbl_filter(function(each)
    return each.state ~= "exited" and is_here(each) and vim.deep_equal(each.command, words)
  end, others)[1]
end

---@param text string
---@param always_new boolean
local function by_command(text, always_new)
  local words = words_of(text)
  if not (words and words[1]) then
    notices.warn(words and "no command is given" or "a quote is not closed in: " .. text)
    return
  elseif
    text == vim.env.CODE_PREVIEW_SESSION
    and not always_new
    and vim.fn.executable(text) == 0
  then
    notices.warn(("this Neovim is inside %s, which cannot show itself"):format(text))
    return
  elseif always_new then
    start(words)
    return
  end
  local starting = viewer_that(function(each)
    return vim.deep_equal(each.command, words)
  end)
  local session = meant(text, words)
  if starting then
    toggle(starting)
  elseif session then
    view(session, toggle)
  else
    start(words)
  end
end

local function pick()
  local choices = roster.others()
  ---@param choice code_preview.Session|string
  ---@return string
  local function label(choice)
    if type(choice) == "string" then
      return notices.printable("Start " .. choice .. " here")
    end
    local folder = vim.fn.fnamemodify(choice.folder, ":~")
    return notices.printable(("%s  %s  %s"):format(choice.name, choice.state, folder))
  end
  table.insert(choices, config.get("agent.command"))
  local options = { prompt = "Sessions", kind = "code_preview", format_item = label }
  vim.ui.select(choices, options, function(choice)
    if type(choice) == "string" then
      by_command(choice, true)
    elseif choice then
      view(choice, show)
    end
  end)
end

---@param request code_preview.Request
function M.run(request)
  -- A failed ping makes us forget the sessions of a daemon that has gone.
  reports.send("ping")
  local all = roster.others()
  local current = state.viewers[vim.api.nvim_get_current_buf()]
  local here = vim.tbl_filter(is_here, all)
  if not state.roster then
    notices.warn("the daemon is not running")
  elseif vim.fn.getcmdwintype() ~= "" then
    notices.warn("close the command-line window first")
  elseif request.text ~= "" then
    by_command(request.text, request.force)
  elseif current and not request.force then
    toggle(current)
  elseif request.force or not all[1] then
    by_command(config.get("agent.command"), request.force)
  elseif #here == 1 then
    view(here[1], toggle)
  else
    pick()
  end
end

---@param lead string
---@return string[]
function M.complete(lead)
  local names = vim.tbl_map(function(session)
    return session.name
  end, roster.others())
  for _, name in ipairs(lead ~= "" and vim.fn.getcompletion(lead, "shellcmd") or {}) do
    names[#names + 1] = not roster.named(name) and name or nil
  end
  return vim.tbl_filter(function(name)
    return vim.startswith(name, lead)
  end, names)
end

return M
