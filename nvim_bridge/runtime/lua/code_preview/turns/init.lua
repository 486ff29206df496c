-- :CodePreview turn: lists a turn's files, and keeps or undoes them all. The daemon has the rules
-- and the words for what is decided.
local asking = require("code_preview.turns.asking")
local decide = require("code_preview.preview.decide")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")
local turn_file = require("code_preview.turns.file")

local M = {}

---@class code_preview.Turn A TurnSummary of protocol/turn.py.
---@field id string
---@field owner string
---@field prompt string
---@field ended number
---@field ending string
---@field problem? string
---@field files integer
---@field unreviewed integer
---@field added integer
---@field removed integer

---@class code_preview.TurnFile
---@field name string
---@field status string
---@field added? integer
---@field removed? integer
---@field labels string[]

---@class code_preview.TurnFiles
---@field turn code_preview.Turn
---@field files code_preview.TurnFile[]
---@field notes string[]
---@field version string

---@class code_preview.UndoPlan
---@field files { name: string, words: string, problem?: string, remark?: string }[]
---@field summary string
---@field question? string
---@field uncertain_question? string

---@class code_preview.TurnListing
---@field request integer
---@field turns? code_preview.Turn[]
---@field chosen? code_preview.TurnFiles
---@field plan? code_preview.UndoPlan
---@field problem? string

---@alias code_preview.Entry { label: string, run: fun() }

local NAME_COLUMNS = 50
local NAMED_FILES = 10

---@param count integer
---@return string
local function files(count)
  return ("%d file%s"):format(count, count == 1 and "" or "s")
end

---@param turn code_preview.Turn
---@return string
local function title(turn)
  local prompt = vim.fn.strcharpart(turn.prompt, 0, 40)
  local when = os.date("%b %d %H:%M", math.floor(turn.ended))
  local ending = turn.ending ~= "stopped" and " (" .. turn.ending .. ")" or ""
  return ("%s, %s%s: %s"):format(turn.owner, when, ending, prompt)
end

---@param file code_preview.TurnFile
---@param width integer
---@return string
local function label(file, width)
  local name = notices.printable(file.name)
  return vim.trim(
    ("%-8s  %s%s  %-9s  %s"):format(
      file.status,
      name,
      (" "):rep(width - vim.api.nvim_strwidth(name)),
      file.added and ("+%d -%d"):format(file.added, file.removed) or "",
      table.concat(file.labels, ", ")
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

---@return code_preview.Preview?
local function shown_file()
  return vim.tbl_filter(function(preview)
    return preview.turn ~= nil
  end, lookup.pending())[1]
end

---Close the file that is on show. Its comments go to the daemon.
local function leave_shown()
  local shown = shown_file()
  if shown then
    decide.close(shown)
  end
end

---@param lines string[]
---@return boolean
local function confirm(lines)
  local text = table.concat(vim.tbl_map(notices.printable, lines), "\n")
  return vim.fn.confirm(text, "&Yes\n&No", 2) == 1
end

---Keep the turn as it was listed, and the file that is on show as it is on the screen.
---@param id string
function M.keep_all(id)
  local fields = { turn = id, version = state.turn_versions[id] }
  local shown = shown_file()
  if shown and shown.turn.id == id and not shown.sent then
    turn_file.keep_with_the_rest(shown, fields)
  else
    leave_shown()
    reports.send("turn/keep", fields)
  end
end

---@param plan code_preview.UndoPlan
---@return string[] lines What it leaves out.
local function left_out(plan)
  local lines = {}
  for _, file in ipairs(plan.files) do
    lines[#lines + 1] = (file.problem or file.remark) and file.name .. ": " .. file.words or nil
  end
  local first = vim.list_slice(lines, 1, NAMED_FILES)
  first[#first + 1] = #lines > #first and ("and %d more"):format(#lines - #first) or nil
  return first
end

---Undo the turn as it was listed, after the questions of its plan.
---@param id string
---@param reason? string
function M.undo_all(id, reason)
  local version = state.turn_versions[id]
  local trial = { turn = id, version = version, dry_run = true, uncertain = true }
  asking.ask({ undo = trial }, function(answer)
    local plan = assert(answer.plan)
    if not plan.question then
      vim.tbl_map(notices.warn, left_out(plan))
      notices.warn(plan.summary)
    elseif confirm(vim.list_extend(left_out(plan), { plan.question })) then
      local uncertain = plan.uncertain_question and confirm({ plan.uncertain_question })
      leave_shown()
      reason = reason ~= "" and reason or nil
      reports.send(
        "turn/undo",
        { turn = id, version = version, uncertain = uncertain, reason = reason }
      )
    end
  end)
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

---@param chosen code_preview.TurnFiles
---@return code_preview.Entry[]
local function file_entries(chosen)
  local width = 0
  for _, file in ipairs(chosen.files) do
    width = math.min(math.max(width, vim.api.nvim_strwidth(file.name)), NAME_COLUMNS)
  end
  return vim.tbl_map(function(file)
    return {
      label = label(file, width),
      run = function()
        leave_shown()
        state.turn_asked_for = true
        reports.send("turn/open", { turn = chosen.turn.id, name = file.name })
      end,
    }
  end, chosen.files)
end

---@param turns code_preview.Turn[]
---@param chosen code_preview.TurnFiles
local function pick_file(turns, chosen)
  local turn = chosen.turn
  local entries = file_entries(chosen)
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
  for _, note in ipairs(chosen.notes) do
    add(note, notices.warn, note)
  end
  if chosen.files[1] then
    add("Keep everything", M.keep_all, turn.id)
  end
  if entries[1] then
    add("Undo everything", M.undo_all, turn.id)
  end
  local waiting = #vim.tbl_filter(function(other)
    return other.id ~= turn.id and other.unreviewed > 0
  end, turns)
  if turns[2] then
    add(
      "Other turns" .. (waiting > 0 and (" (%d unreviewed)"):format(waiting) or ""),
      pick_turn,
      turns
    )
  end
  if entries[1] then
    pick(title(turn) .. (turn.problem and " - " .. turn.problem or ""), entries)
  else
    notices.warn("the turn is not recorded: " .. (turn.problem or "it changed nothing"))
  end
end

---@param id? string Without it, the latest.
function M.list(id)
  asking.ask({ turn = id }, function(answer)
    local chosen = assert(answer.chosen)
    state.turns = answer.turns
    state.turn_versions[chosen.turn.id] = chosen.version
    pick_file(answer.turns, chosen)
  end)
end

---@param lead string
---@return string[]
function M.complete(lead)
  local ids = vim.tbl_map(function(turn)
    return turn.id
  end, state.turns or {})
  return vim.tbl_filter(function(id)
    return vim.startswith(id, lead)
  end, ids)
end

return M
