-- What the keys and :CodePreview do to the preview that is on show.
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local config = require("code_preview.config")
local decide = require("code_preview.preview.decide")
local drop = require("code_preview.preview.drop")
local explanation = require("code_preview.preview.explanation")
local help = require("code_preview.view.help")
local hunks = require("code_preview.preview.hunks")
local kinds = require("code_preview.preview.kinds")
local language_servers = require("code_preview.language_servers")
local notices = require("code_preview.screen.notices")
local requests = require("code_preview.requests")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")
local view = require("code_preview.view")

local M = {}

---@class (exact) code_preview.Request
---@field range? integer[] First and last line.
---@field text? string
---@field force? boolean
---@field count? integer

---@alias code_preview.Action fun(current: code_preview.View, request: code_preview.Request)

---Run an action on the preview that is on the screen. One that is out of sight is never decided.
---With the cursor in a request, the action is for that.
---@param name string
---@param request code_preview.Request
function M.run(name, request)
  local current = state.view
  if requests.under_cursor() then
    require("code_preview.requests.acts").run(name, request)
  elseif current and vim.api.nvim_win_is_valid(current.win) and view.is_on_screen(current) then
    M[name](current, request)
  else
    notices.warn("no preview is on the screen")
  end
end

---@param current code_preview.View
---@return "old"|"new"
local function side_of_cursor(current)
  return vim.api.nvim_get_current_buf() == current.preview.old_buf and "old" or "new"
end

---@type code_preview.Action
function M.accept(current, request)
  decide.accept(current.preview, request.force)
end

---@type code_preview.Action
function M.accept_rest(current, request)
  local accept_rest = kinds.of(current.preview).accept_rest
  if accept_rest then
    accept_rest(current.preview, request.force)
  else
    notices.warn("the rest of a turn is accepted from an edit that its agent waits for")
  end
end

---@type code_preview.Action
function M.reject(current, request)
  if request.text then
    decide.reject(current.preview, request.text)
    return
  end
  local verb = kinds.of(current.preview).words.reject
  vim.ui.input({ prompt = verb .. ", because: " }, function(reason)
    if reason then
      decide.reject(current.preview, reason)
    end
  end)
end

---@type code_preview.Action
function M.reject_errors(current)
  local preview = current.preview
  local errors = language_servers.new_errors(preview)
  if errors[1] then
    kinds.of(preview).reject(preview, nil, errors)
  else
    notices.warn("nothing was decided: no server has reported a new error in this text")
  end
end

---@type code_preview.Action
function M.drop(current, request)
  local first, last = unpack(request.range or { vim.fn.line("."), vim.fn.line(".") })
  local choice =
    { side = side_of_cursor(current), first = first, last = last, whole_hunks = not request.range }
  if not (view.has_cursor(current) and drop.lines(current.preview, choice)) then
    notices.warn("there is no change here to drop")
    return
  end
  if choice.side == "old" then
    -- `u` works in the proposal.
    vim.api.nvim_set_current_win(current.win)
  end
  view.draw(current)
end

---@type code_preview.Action
function M.comment(current, request)
  local preview = current.preview
  if vim.api.nvim_get_current_buf() ~= preview.buf then
    notices.warn("comments go on lines of the proposal")
    return
  end
  comments.ask(preview, request, function()
    view.draw(current)
    require("code_preview.preview.lifecycle").changed(preview)
  end)
end

---@param current code_preview.View
---@param steps integer Negative to go up.
local function move(current, steps)
  view.draw(current)
  local side = side_of_cursor(current)
  local line = vim.fn.line(".")
  local beyond = {}
  for _, hunk in ipairs(buffers.hunks(current.preview)) do
    local first = hunks.span(hunk, side, vim.fn.line("$"))
    if steps > 0 and first > line then
      table.insert(beyond, hunk)
    elseif steps < 0 and first < line then
      table.insert(beyond, 1, hunk)
    end
  end
  if not beyond[1] then
    notices.say("no more hunks " .. (steps > 0 and "below" or "above"))
    return
  end
  vim.cmd("normal! m'")
  current.renderer.jump(current, beyond[math.min(math.abs(steps), #beyond)])
end

---@type code_preview.Action
function M.next_hunk(current, request)
  move(current, request.count or 1)
end

---@type code_preview.Action
function M.previous_hunk(current, request)
  move(current, -(request.count or 1))
end

---@type code_preview.Action
function M.layout(current, request)
  local name = request.text ~= "" and request.text or nil
  local place = vim.fn.index(config.LAYOUTS, current.layout) + 1
  state.switched.layout = name or config.LAYOUTS[place % #config.LAYOUTS + 1]
  current.stale = true
  if not current.is_lent then
    state.asked_for = current.preview --[[@as code_preview.Preview]]
  end
  scheduler.wake()
end

function M.list()
  require("code_preview.preview.bulk").pick()
end

---@type code_preview.Action
function M.why(current)
  explanation.open(current)
end

---@type code_preview.Action
function M.help(current)
  help.open(current, help.text(current.preview))
end

return M
