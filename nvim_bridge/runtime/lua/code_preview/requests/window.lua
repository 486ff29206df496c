-- The window of the one request that is on show. Only the scheduler's pass calls `reconcile`.
local activity = require("code_preview.screen.activity")
local acts = require("code_preview.requests.acts")
local buffer = require("code_preview.requests.buffer")
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")
local placement = require("code_preview.view.placement")
local requests = require("code_preview.requests")
local roster = require("code_preview.sessions.roster")
local state = require("code_preview.state")

local M = {}

-- With fewer rows than this, a window is not split unasked.
local LEAST_ROWS = 10
-- Nothing may hide or cut a part of a command.
-- stylua: ignore
local OPTIONS = {
  wrap = true, foldenable = false, conceallevel = 0, diff = false, scrollbind = false,
  cursorbind = false, number = false, relativenumber = false, signcolumn = "no", foldcolumn = "0",
  statuscolumn = "", colorcolumn = "", spell = false, list = false, winfixheight = true, scrolloff = 0,
}

---@param request code_preview.ShownRequest
---@return boolean
local function has_window(request)
  return editor.shows(request.win, request.buf)
end

---@param group string
---@param text string
---@return string
local function bar_part(group, text)
  return ("%%#%s# %s "):format(group, (notices.printable(text):gsub("%%", "%%%%")))
end

---@param request code_preview.ShownRequest
---@return string
local function bar(request)
  if request.ending then
    return bar_part("CodePreviewWarning", request.ending .. "; :q closes this")
  end
  local is_inside = request.win == vim.api.nvim_get_current_win()
  local others = #requests.pending() - 1
  local hints = is_inside and table.concat(acts.hints(request), "  ") or ":CodePreview goes here"
  -- A narrow window loses the title before the keys.
  return "%<"
    .. bar_part("CodePreviewAgent", request.owner .. " " .. request.title)
    .. (others > 0 and bar_part("CodePreviewBar", ("(%d more)"):format(others)) or "")
    .. "%="
    .. bar_part("CodePreviewHint", hints)
end

---The rows that the request's text and the bar take in a window of this width.
---@param request code_preview.ShownRequest
---@param width integer
---@return integer
local function rows_needed(request, width)
  local rows = 1
  for _, line in ipairs(vim.api.nvim_buf_get_lines(request.buf, 0, 500, false)) do
    rows = rows + math.max(1, math.ceil(vim.fn.strdisplaywidth(line) / width))
  end
  return rows
end

---@param request code_preview.ShownRequest
---@param host integer The window to split.
local function open(request, host)
  local is_new = not buffer.is_loaded(request)
  if is_new then
    buffer.create(request)
  end
  local wanted = rows_needed(request, vim.api.nvim_win_get_width(host))
  local rows = math.max(2, math.min(wanted, math.floor(vim.api.nvim_win_get_height(host) / 2)))
  request.was_entered = nil
  request.win = editor.quietly(function()
    return placement.split(("belowright %dsplit"):format(rows), request.buf, host)
  end)
  if is_new and request.kind == "plan" then
    notices.attempt(vim.api.nvim_win_call, request.win, function()
      vim.bo.filetype = "markdown"
    end)
  end
  acts.map(request)
  if has_window(request) then
    editor.set_local(request.win, OPTIONS)
    editor.set_local(request.win, { linebreak = request.kind ~= "command" })
  end
end

---@param request code_preview.ShownRequest
local function close(request)
  local win = assert(request.win)
  request.win = nil
  if win == vim.api.nvim_get_current_win() then
    vim.cmd.stopinsert()
    notices.attempt(vim.cmd.wincmd, "p")
    state.is_returning = true
  end
  if vim.fn.tabpagenr("$") == 1 and vim.deep_equal(editor.split_windows(0), { win }) then
    notices.attempt(vim.api.nvim_command, "hide enew")
  elseif vim.api.nvim_win_is_valid(win) then
    notices.attempt(vim.api.nvim_win_hide, win)
  end
end

---Close what has ended or was set aside. A request that ends under the cursor by another's doing
---stays until the user leaves it, since their next keys would land in their own file.
local function tidy()
  state.requests = vim.tbl_filter(function(request)
    local is_inside = requests.under_cursor() == request
    if request.win and not has_window(request) then
      request.win = nil
      request.is_parked = true
    end
    local goes = request.ending and (request.is_decided_here or not is_inside)
    if request.win and (goes or (request.is_parked and not is_inside)) then
      close(request)
    end
    if goes then
      buffer.discard(request)
    end
    return not goes
  end, state.requests)
end

---@param request code_preview.ShownRequest
local function enter(request)
  request.is_asked_for = nil
  request.is_parked = nil
  request.is_announced = true
  local tab = vim.api.nvim_get_current_tabpage()
  for _, other in ipairs(state.requests) do
    local is_elsewhere = other.win and vim.api.nvim_win_get_tabpage(other.win) ~= tab
    if other.win and (other ~= request or is_elsewhere) then
      close(other)
    end
  end
  if not request.win then
    open(request, editor.ordinary_window() or editor.split_windows(0)[1])
  end
  vim.cmd.stopinsert()
  notices.attempt(vim.api.nvim_set_current_win, request.win)
end

---Whether the agent's own prompt for this request is in a window of this tab.
---@param request code_preview.ShownRequest
---@return boolean
local function is_on_its_terminal(request)
  for buf, viewer in pairs(state.viewers) do
    if request.session and viewer.name == request.session and vim.fn.bufwinid(buf) ~= -1 then
      return not acts.offers(request, "hand_back")
    end
  end
  return false
end

---Show the oldest request that can be answered here, if the screen has room and nothing else on it.
local function open_unasked()
  local host = editor.ordinary_window()
  local has_preview = state.view and not state.view.is_lent
  local is_in_review = state.review and state.review.tab == vim.api.nvim_get_current_tabpage()
  local is_free = not (has_preview or is_in_review or activity.in_terminal() or editor.is_float(0))
  if not (host and is_free and config.get("auto_open") and activity.has_ui()) then
    return
  elseif vim.api.nvim_win_get_height(host) < LEAST_ROWS or vim.fn.pumvisible() == 1 then
    return
  elseif vim.tbl_filter(has_window, state.requests)[1] then
    return
  end
  local request = vim.tbl_filter(function(each)
    return each.acts[1] and not (each.is_parked or is_on_its_terminal(each))
  end, requests.pending())[1]
  if request then
    open(request, host)
  end
end

---@param request code_preview.ShownRequest
local function draw(request)
  local win = assert(request.win)
  editor.set_local(win, { winbar = bar(request) })
  if win == vim.api.nvim_get_current_win() and not request.was_entered then
    request.was_entered = true
    local wanted = rows_needed(request, vim.api.nvim_win_get_width(win))
    local rows = math.min(wanted, math.floor(vim.o.lines * 0.75))
    vim.api.nvim_win_set_height(win, math.max(rows, vim.api.nvim_win_get_height(win)))
  end
end

---Keep the name of a request's session up to date. A rename leaves the session's pid as it was.
---@param request code_preview.ShownRequest
local function follow_rename(request)
  request.session_pid = request.session_pid or (roster.named(request.session) or {}).pid
  for _, session in ipairs(roster.all()) do
    request.session = session.pid == request.session_pid and session.name or request.session
  end
end

function M.reconcile()
  for _, request in ipairs(state.requests) do
    follow_rename(request)
  end
  tidy()
  for _, request in ipairs(requests.pending()) do
    if request.is_asked_for then
      enter(request)
    end
  end
  tidy()
  open_unasked()
  for _, request in ipairs(state.requests) do
    if has_window(request) then
      draw(request)
    elseif not (request.is_announced or request.ending or is_on_its_terminal(request)) then
      notices.say(("%s %s; :CodePreview"):format(request.short_owner, request.title))
    end
    request.is_announced = true
  end
end

return M
