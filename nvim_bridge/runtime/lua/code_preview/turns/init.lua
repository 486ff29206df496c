-- :CodePreview turn: lists a turn's files, and keeps or undoes them all.
local buffers = require("code_preview.preview.buffers")
local decide = require("code_preview.preview.decide")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")

local M = {}

---@class code_preview.Turn A TurnSummary of protocol/turn.py.
---@field id string
---@field agent string
---@field prompt string
---@field ended number
---@field ending string
---@field problem? string
---@field files integer
---@field unreviewed integer
---@field added integer
---@field removed integer

---@class code_preview.TurnFile
---@field path string
---@field name string
---@field status string
---@field added? integer
---@field removed? integer
---@field remarks string[]
---@field uncertain? string
---@field review? string

---@class code_preview.TurnListing
---@field turns code_preview.Turn[]
---@field turn? code_preview.Turn
---@field files code_preview.TurnFile[]
---@field problem? string

---@alias code_preview.Entry { label: string, run: fun() }

local WAIT_MILLISECONDS = 15000
local NAME_COLUMNS = 50

---@param count integer
---@return string
local function files(count)
  return ("%d file%s"):format(count, count == 1 and "" or "s")
end

---The keys that follow the command are for its list, so it waits here. CTRL-C ends the wait.
---@param id? string
---@return code_preview.TurnListing?
local function fetch(id)
  state.turns = nil
  if not reports.send("turn/list", { folder = vim.fn.getcwd(), turn = id }) then
    return notices.warn("the daemon is not running")
  end
  vim.wait(WAIT_MILLISECONDS, function()
    return state.turns ~= nil
  end, 5)
  local listing = state.turns
  if not listing or listing.problem then
    return notices.warn(listing and listing.problem or "the daemon did not list the turns")
  end
  return listing
end

---@param turn code_preview.Turn
---@return string
local function title(turn)
  local prompt = vim.fn.strcharpart(turn.prompt, 0, 40)
  local when = os.date("%b %d %H:%M", math.floor(turn.ended))
  local ending = turn.ending ~= "stopped" and " (" .. turn.ending .. ")" or ""
  return ("%s, %s%s: %s"):format(turn.agent, when, ending, prompt)
end

---@param file code_preview.TurnFile
---@param width integer
---@return string
local function label(file, width)
  local name, marks = notices.printable(file.name), vim.deepcopy(file.remarks)
  marks[#marks + 1] = file.uncertain and "uncertain"
  marks[#marks + 1] = file.review == "gate" and "reviewed at the gate" or file.review
  return vim.trim(
    ("%-8s  %s%s  %-9s  %s"):format(
      file.status,
      name,
      (" "):rep(width - vim.api.nvim_strwidth(name)),
      file.added and ("+%d -%d"):format(file.added, file.removed) or "",
      table.concat(marks, ", ")
    )
  )
end

---@param prompt string
---@param entries code_preview.Entry[]
local function pick(prompt, entries)
  vim.ui.select(entries, {
    prompt = notices.printable(prompt),
    kind = "code_preview_turn",
    format_item = function(entry)
      return notices.printable(entry.label)
    end,
  }, function(entry)
    if entry then
      entry.run()
    end
  end)
end

---Its comments go to the daemon first.
local function leave_shown()
  for _, preview in ipairs(lookup.pending()) do
    if preview.turn then
      decide.close(preview)
    end
  end
end

---@param id string
function M.keep_all(id)
  for _, preview in ipairs(lookup.pending()) do
    -- What is on the screen is what is kept, without the hunks that were dropped.
    if preview.turn and preview.turn.id == id and buffers.text(preview) ~= preview.new then
      decide.accept(preview)
      if not preview.sent then
        return
      end
    end
  end
  leave_shown()
  reports.send("turn/keep", { turn = id })
end

---@param id string
---@param reason? string
function M.undo_all(id, reason)
  local listing = fetch(id)
  if not listing then
    return
  end
  local uncertain = #vim.tbl_filter(function(file)
    return file.uncertain ~= nil
  end, listing.files)
  local question, choices = ("Undo the whole turn, %s?"):format(files(#listing.files)), "&Yes\n&No"
  if uncertain > 0 then
    question = ("%s %d may not be this agent's work."):format(question, uncertain)
    choices = choices .. "\n&Only the others"
  end
  local answer = vim.fn.confirm(question, choices, 2)
  if answer == 1 or answer == 3 then
    leave_shown()
    reason = reason ~= "" and reason or nil
    -- By name, as the turn may have grown since it was listed.
    local paths = vim.tbl_map(function(file)
      return file.path
    end, listing.files)
    local confirmed = answer == 1 and uncertain > 0
    reports.send("turn/undo", { turn = id, paths = paths, uncertain = confirmed, reason = reason })
  end
end

---@param turns code_preview.Turn[]
local function pick_turn(turns)
  pick(
    "Turns",
    vim.tbl_map(function(turn)
      local size = ("%s +%d -%d"):format(files(turn.files), turn.added, turn.removed)
      local waiting = turn.unreviewed > 0 and (", %d unreviewed"):format(turn.unreviewed) or ""
      return {
        label = ("%s  %s%s"):format(title(turn), turn.problem or size, waiting),
        run = function()
          M.list(turn.id)
        end,
      }
    end, turns)
  )
end

---@param listing code_preview.TurnListing
---@return code_preview.Entry[]
local function file_entries(listing)
  local width = 0
  for _, file in ipairs(listing.files) do
    width = math.min(math.max(width, vim.api.nvim_strwidth(file.name)), NAME_COLUMNS)
  end
  return vim.tbl_map(function(file)
    return {
      label = label(file, width),
      run = function()
        leave_shown()
        state.turn_asked_for = true
        reports.send("turn/open", { turn = listing.turn.id, name = file.name })
      end,
    }
  end, listing.files)
end

---@param id? string Without it, the latest.
function M.list(id)
  local listing = fetch(id)
  if not listing then
    return
  end
  local turn, entries, waiting = assert(listing.turn), file_entries(listing), 0
  ---@param text string
  ---@param action function
  ---@param argument any
  local function add(text, action, argument)
    table.insert(entries, {
      label = text,
      run = function()
        action(argument)
      end,
    })
  end
  if entries[1] then
    add("Keep everything", M.keep_all, turn.id)
    add("Undo everything", M.undo_all, turn.id)
  end
  for _, other in ipairs(listing.turns) do
    waiting = waiting + ((other.id ~= turn.id and other.unreviewed > 0) and 1 or 0)
  end
  if listing.turns[2] then
    local count = waiting > 0 and (" (%d unreviewed)"):format(waiting) or ""
    add("Other turns" .. count, pick_turn, listing.turns)
  end
  if entries[1] then
    pick(title(turn) .. (turn.problem and " - " .. turn.problem or ""), entries)
  else
    notices.warn("the turn is not recorded: " .. (turn.problem or "it changed nothing"))
  end
end

---@param lead string
---@return string[]
function M.complete(lead)
  local ids = vim.tbl_map(function(turn)
    return turn.id
  end, state.turns and state.turns.turns or {})
  return vim.tbl_filter(function(id)
    return vim.startswith(id, lead)
  end, ids)
end

return M
