-- What the keys and :CodePreview do to the request that has the cursor.
local buffer = require("code_preview.requests.buffer")
local comments = require("code_preview.preview.comments")
local config = require("code_preview.config")
local form = require("code_preview.requests.form")
local notices = require("code_preview.screen.notices")
local paging = require("code_preview.requests.paging")
local reports = require("code_preview.daemon.reports")
local requests = require("code_preview.requests")

local M = {}

-- For each of the daemon's acts, the option that names its key.
local KEY_OPTIONS = {
  approve = "keys.accept",
  answer = "keys.accept",
  always = "request.keys.always",
  refuse = "keys.reject",
  hand_back = "request.keys.terminal",
}

---@param request code_preview.ShownRequest
---@param act string
---@return boolean
function M.offers(request, act)
  return vim.tbl_filter(function(each)
    return each.act == act
  end, request.acts)[1] ~= nil
end

---Send an act. The daemon refuses one that the request does not offer, and says why.
---@param request code_preview.ShownRequest
---@param act string
---@param reason? string
local function send(request, act, reason)
  if request.ending then
    notices.warn(request.ending .. (reason and ", before this reason: " .. reason or ""))
    return
  end
  request.sent = act
  reports.send("request/decide", {
    id = request.id,
    act = act,
    reason = reason,
    text = buffer.corrected(request),
    comments = comments.list(request),
    answers = form.answers(request),
  })
end

---Scroll on if the end of a command is not in sight, and return whether that was needed.
---@param request code_preview.ShownRequest
---@return boolean
local function reveals_more(request)
  if request.kind ~= "command" or request.ending or paging.shows_end_of(vim.fn.line("$")) then
    return false
  end
  paging.next_part()
  notices.warn("not approved yet: the command goes on")
  return true
end

---@type table<string, fun(request: code_preview.ShownRequest, call: code_preview.Request)>
local ACTIONS = {}

function ACTIONS.accept(request)
  if not reveals_more(request) then
    send(request, M.offers(request, "answer") and "answer" or "approve")
  end
end

function ACTIONS.always(request)
  if not reveals_more(request) then
    send(request, "always")
  end
end

function ACTIONS.reject(request, call)
  if call.text or not M.offers(request, "refuse") then
    send(request, "refuse", call.text)
    return
  end
  vim.ui.input({ prompt = "Reason: " }, function(reason)
    if reason then
      send(request, "refuse", reason)
    end
  end)
end

function ACTIONS.terminal(request)
  if M.offers(request, "hand_back") then
    send(request, "hand_back")
  end
  if request.session and require("code_preview.sessions.command").show(request.session) then
    request.is_parked = true
  else
    notices.say(("answer in the terminal of %s"):format(request.owner))
  end
end

function ACTIONS.choose(request, call)
  local row = buffer.rows(request)[vim.fn.line(".")]
  if not request.acts[1] then
    ACTIONS.terminal(request, call)
  elseif row and row.question then
    form.choose(row, function()
      if buffer.is_loaded(request) then
        buffer.fill(request)
      end
    end)
  end
end

function ACTIONS.comment(request, call)
  if not buffer.is_editable(request) then
    notices.warn("comments go on the lines of a plan")
    return
  end
  local width = vim.api.nvim_win_get_width(0)
  comments.ask(request, call, function()
    comments.draw(request, width)
  end)
end

function ACTIONS.help(request)
  notices.say(table.concat(M.hints(request), ", "))
end

function ACTIONS.list()
  require("code_preview.preview.bulk").pick()
end

---Run an action on the request that has the cursor.
---@param name string
---@param call code_preview.Request
function M.run(name, call)
  local request = requests.under_cursor()
  if request and ACTIONS[name] then
    ACTIONS[name](request, call)
  else
    notices.warn("that is for a preview, and the cursor is in a request")
  end
end

---The keys that a request takes, each with its words.
---@param request code_preview.ShownRequest
---@return string[]
function M.hints(request)
  local hints = { M.offers(request, "answer") and "<CR> Choose" or nil }
  ---@param option string
  ---@param label string
  local function add(option, label)
    hints[#hints + 1] = config.get(option) and config.get(option) .. " " .. label or nil
  end
  for _, each in ipairs(request.acts) do
    -- What "always" allows may be long, so the buffer has those words.
    add(KEY_OPTIONS[each.act], each.act == "always" and "Always" or each.label)
  end
  if buffer.is_editable(request) then
    add("keys.comment", "Comment")
  elseif request.session and not request.acts[1] then
    add("request.keys.terminal", "Go to " .. request.session)
  end
  return hints
end

---@param request code_preview.ShownRequest
function M.map(request)
  local buf = assert(request.buf)
  require("code_preview.preview.keys").map(buf, "keys", "request.keys")
  if request.questions[1] or not request.acts[1] then
    vim.keymap.set("n", "<CR>", function()
      M.run("choose", {})
    end, { buffer = buf, nowait = true, desc = "Choose" })
  end
end

return M
