-- :CodePreview and its subcommands.
local actions = require("code_preview.preview.actions")
local bulk = require("code_preview.preview.bulk")
local config = require("code_preview.config")
local corrections = require("code_preview.preview.corrections")
local notices = require("code_preview.screen.notices")
local presence = require("code_preview.daemon.presence")
local reports = require("code_preview.daemon.reports")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")

local M = {}

---@param name string
---@param fields table
local function report(name, fields)
  if not reports.send(name, fields) then
    notices.warn("the daemon is not running")
  end
end

local function recover()
  ---@param kept? code_preview.Kept
  local function open(kept)
    if kept then
      vim.cmd("sbuffer " .. corrections.to_buffer(kept))
    end
  end
  local all = corrections.kept()
  if #all == 0 then
    notices.say("no corrections are kept")
    return
  elseif #all == 1 then
    open(all[1])
    return
  end
  vim.ui.select(all, {
    prompt = "Corrections that were not applied",
    format_item = function(kept)
      return os.date("%Y-%m-%d %H:%M  ", kept.time) .. notices.printable(kept.path)
    end,
  }, open)
end

---@param request code_preview.Request
local function visible_only(request)
  local on = request.text == "on" or (request.text == "" and not config.get("visible_only"))
  state.switched.visible_only = on
  presence.report(true)
  notices.say("visible-only mode is " .. (on and "on" or "off"))
  scheduler.wake()
end

---@param name string
---@return fun(request: code_preview.Request)
local function action(name)
  return function(request)
    actions.run(name, request)
  end
end

---`takes` is the choices for the argument, or the kind of free text. Without it there is none.
---@type table<string, { run: fun(request: code_preview.Request), takes?: string[]|string }>
M.SUBCOMMANDS = {
  accept = { run = action("accept") },
  reject = { run = action("reject"), takes = "text" },
  drop = { run = action("drop") },
  comment = { run = action("comment"), takes = "text" },
  layout = { run = action("layout"), takes = config.LAYOUTS },
  list = { run = bulk.pick },
  ["accept-rest"] = {
    run = function(request)
      if request.text == "off" then
        report("rest/end", vim.empty_dict())
      else
        actions.run("accept_rest", request)
      end
    end,
    takes = { "off" },
  },
  ["accept-all"] = { run = bulk.accept_all },
  ["reject-all"] = {
    run = function(request)
      bulk.reject_all(request.text)
    end,
    takes = "text",
  },
  agent = {
    run = function(request)
      require("code_preview.sessions.command").run(request)
    end,
    takes = "session",
  },
  review = {
    run = function(request)
      require("code_preview.review").open(request.text)
    end,
    takes = "scope",
  },
  turn = {
    run = function(request)
      require("code_preview.review").open("turn " .. request.text)
    end,
    takes = "turn",
  },
  rename = {
    run = function(request)
      require("code_preview.sessions.command").rename(request)
    end,
    takes = "session",
  },
  dismiss = {
    run = function(request)
      require("code_preview.sessions.command").dismiss(request)
    end,
    takes = "session",
  },
  ask = {
    run = function(request)
      require("code_preview.sessions.asking").ask(request)
    end,
    takes = "text",
  },
  send = {
    run = function(request)
      require("code_preview.sessions.asking").send(request)
    end,
    takes = "file",
  },
  recover = { run = recover },
  ["visible-only"] = { run = visible_only, takes = { "on", "off" } },
  gate = {
    run = function(request)
      report("gate", request.text ~= "" and { gate = request.text } or vim.empty_dict())
    end,
    takes = { "always", "agent" },
  },
}

---@param call { args: string, bang: boolean, range: integer, line1: integer, line2: integer }
function M.run(call)
  local name, text = vim.trim(call.args):match("^(%S*)%s*(.*)$")
  local subcommand = M.SUBCOMMANDS[(name:gsub("!$", ""))]
  local takes = subcommand and subcommand.takes
  config.report_problems()
  if name == "" then
    require("code_preview.longest").go()
  elseif not subcommand then
    notices.warn(name .. " is not a subcommand; see :help :CodePreview")
  elseif text ~= "" and not takes then
    notices.warn(name .. " takes no argument")
  elseif text ~= "" and type(takes) == "table" and not vim.tbl_contains(takes, text) then
    notices.warn(("%s takes one of: %s"):format(name, table.concat(takes, ", ")))
  else
    subcommand.run({
      text = takes == "file" and text:gsub("\\([ %%#])", "%1") or text,
      force = call.bang or vim.endswith(name, "!"),
      range = call.range > 0 and { call.line1, call.line2 } or nil,
    })
  end
end

---@param lead string
---@param line string Up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name = line:match("%a!?%s+(%S+)%s")
  local takes = name and M.SUBCOMMANDS[name] and M.SUBCOMMANDS[name].takes
  if takes == "file" then
    return vim.fn.getcompletion(lead, "file")
  elseif takes == "session" then
    return require("code_preview.sessions.command").complete(lead)
  elseif takes == "turn" then
    return require("code_preview.review").complete(lead, "turn")
  elseif takes == "scope" then
    return require("code_preview.review").complete(lead, line:match("%sreview%s+(%S+)%s"))
  end
  local choices = not name and vim.tbl_keys(M.SUBCOMMANDS) or type(takes) == "table" and takes or {}
  return vim.fn.sort(vim.tbl_filter(function(choice)
    return vim.startswith(choice, lead)
  end, choices)) --[[@as string[] ]]
end

return M
