-- Brings a session into view: one that runs, one that is new, or one that is resumed.
local colours = require("code_preview.sessions.colours")
local notices = require("code_preview.screen.notices")
local program = require("code_preview.daemon.program")
local state = require("code_preview.state")
local viewers = require("code_preview.sessions.viewers")
local window = require("code_preview.sessions.window")

local M = {}

---@param viewer code_preview.Viewer
function M.show(viewer)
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
function M.toggle(viewer)
  local windows = window.in_this_tab(viewer.buf)
  if windows[1] then
    vim.tbl_map(window.close, windows)
  else
    M.show(viewer)
  end
end

---@param fits fun(viewer: code_preview.Viewer): boolean
---@return code_preview.Viewer?
local function viewer_that(fits)
  return vim.tbl_filter(fits, vim.tbl_values(state.viewers))[1]
end

---@param session code_preview.Session
---@return code_preview.Viewer?
function M.viewer_of(session)
  return viewer_that(function(each)
    local shown = viewers.session(each)
    return shown ~= nil
      and shown.pid == session.pid
      and (shown.state == "exited" or not each.is_over)
  end)
end

---Run `session start` or `session resume` in a new viewer. Asked for again meanwhile, it toggles.
---@param verb string
---@param words string[]
---@param always_new? boolean
local function launch(verb, words, always_new)
  local starting = not always_new
    and viewer_that(function(each)
      return vim.deep_equal(each.command, words)
    end)
  if starting then
    M.toggle(starting)
    return
  end
  local folder = vim.fn.getcwd()
  local viewer = viewers.open()
  local columns, rows = window.size(viewer.buf)
  local size = ("%dx%d"):format(math.max(columns or 80, 2), math.max(rows or 24, 2))
  local arguments = { "session", verb, "--detach", "--size", size }
  vim.list_extend(arguments, { "--colours", colours.current(), unpack(words) })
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

---@param command string[]
---@param name? string
---@param always_new? boolean Without it, the same command that is still starting is toggled.
function M.start(command, name, always_new)
  launch(
    "start",
    vim.list_extend(name and { "--name=" .. name, "--" } or { "--" }, command),
    always_new
  )
end

---Resume a session in a new viewer, which takes the place of those that show how it ended.
---@param session code_preview.Session
function M.resume(session)
  for _, viewer in pairs(state.viewers) do
    if viewer.is_over and viewer.name == session.name then
      viewer.is_dismissed = true
      viewers.tidy_soon()
    end
  end
  launch("resume", { session.name })
end

---@param session code_preview.Session It is resumed if it is resumable.
---@param action fun(viewer: code_preview.Viewer) What to do if it has a viewer already.
function M.view(session, action)
  local viewer = M.viewer_of(session)
  if session.state == "resumable" then
    M.resume(session)
  elseif viewer then
    action(viewer)
  else
    viewers.attach(viewers.open(), session.name)
  end
end

return M
