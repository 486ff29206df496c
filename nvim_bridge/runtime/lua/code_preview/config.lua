-- The options in vim.g.code_preview. Validation and the help both follow this one schema.
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")

local M = {}

---@class (exact) code_preview.Option
---@field name string A dot leads into a table.
---@field kind { name: string, fits: fun(value: any): boolean }
---@field default any
---@field about string

---@param name string
---@return table
local function of_type(name)
  return {
    name = name,
    fits = function(value)
      return type(value) == name
    end,
  }
end

---@param ... string
---@return table
local function one_of(...)
  local choices = { ... }
  return {
    name = '"' .. table.concat(choices, '", "') .. '"',
    fits = function(value)
      return vim.tbl_contains(choices, value)
    end,
  }
end

local COUNT = {
  name = "whole number above 0",
  fits = function(value)
    return type(value) == "number" and value >= 1 and value % 1 == 0
  end,
}
local PERCENT = {
  name = "number from 10 to 90",
  fits = function(value)
    return type(value) == "number" and value >= 10 and value <= 90
  end,
}
local KEY = {
  name = "string or false",
  fits = function(value)
    return value == false or (type(value) == "string" and value ~= "")
  end,
}
local GLOBS = {
  name = "list of file name globs",
  fits = function(value)
    return type(value) == "table"
      and vim.tbl_count(value)
        == #vim.tbl_filter(function(glob)
          return type(glob) == "string" and pcall(vim.regex, vim.fn.glob2regpat(glob))
        end, { unpack(value) })
  end,
}
local BOOLEAN, STRING = of_type("boolean"), of_type("string")

M.LAYOUTS = { "inline", "tab", "vsplit" }

-- stylua: ignore
local ROWS = {
  { "layout", one_of(unpack(M.LAYOUTS)), "inline", "How a preview is shown." },
  { "auto_open", BOOLEAN, true, "If false, every preview waits for :CodePreview." },
  { "visible_only", BOOLEAN, false, "Open previews only of files that are in a window." },
  { "idle_ms", COUNT, 400, "The pause in typing that a preview waits for." },
  { "unsaved_idle_ms", COUNT, 2000, "The same, in a buffer with unsaved changes." },
  { "context", COUNT, 4, "Unchanged lines left unfolded around an inline hunk." },
  { "language_servers", BOOLEAN, true, "Have your language servers judge each preview." },
  { "private_files", GLOBS, {}, "More files that no agent hears of unasked." },
  { "agent.command", STRING, "claude", "What :CodePreview agent starts." },
  { "agent.window", one_of("vsplit", "split", "float"), "vsplit", "Where a session is shown." },
  { "agent.percent", PERCENT, 40, "How much of the screen its split takes." },
  { "agent.review_key", KEY, "<C-]>", "In a session's window, goes to a preview that waits." },
  { "keys.accept", KEY, "gA", "Accept, as :w does" },
  { "keys.accept_rest", KEY, "gB", "Accept, and let the rest of the turn through" },
  { "keys.reject", KEY, "gR", "Reject, with a reason" },
  { "keys.reject_errors", KEY, "gE", "Reject, with the new errors as the reason" },
  { "keys.drop", KEY, "gX", "Drop the hunk, or the selected lines" },
  { "keys.comment", KEY, "gC", "Comment on the line, or the selected lines" },
  { "keys.next_hunk", KEY, "]c", "Go to the next hunk" },
  { "keys.previous_hunk", KEY, "[c", "Go to the previous hunk" },
  { "keys.layout", KEY, "gL", "Switch to the next layout" },
  { "keys.list", KEY, "gQ", "Pick from the queue" },
  { "keys.why", KEY, "gW", "Read the prompt, and what the model said" },
  { "keys.help", KEY, "g?", "List these keys" },
  { "review.keys.next", KEY, "<Tab>", "Mark what you saw as read, and go to the next unread hunk" },
  { "review.keys.next_file", KEY, "]f", "Go to the next file" },
  { "review.keys.previous_file", KEY, "[f", "Go to the previous file" },
  { "review.keys.real_file", KEY, "gf", "Open the real file at this line" },
  { "review.keys.stage_hunk", KEY, "gh", "Stage the hunk" },
  { "review.keys.stage_file", KEY, "gH", "Stage the file" },
  { "review.keys.stage_kept", KEY, "gS", "Stage all that you have read or kept" },
  { "review.keys.send_comments", KEY, "gM", "Send the comments to the agent now" },
  { "review.keys.rewind", KEY, "gZ", "Rewind this turn and all later ones" },
  { "request.keys.always", KEY, "gY", "Approve, and allow the like from now on" },
  { "request.keys.terminal", KEY, "gH", "Answer in the agent's own terminal" },
  { "tree.reveal", one_of("cwd", "git", "off"), "cwd", "The root that neo-tree reveals a change from." },
  { "tree.symbols.modified", STRING, "●", "Indicator of an edit." },
  { "tree.symbols.created", STRING, "✚", "Indicator of a new file." },
  { "tree.symbols.deleted", STRING, "✖", "Indicator of a deletion." },
  { "tree.symbols.bash_modified", STRING, "$●", "Indicator of an edit by a shell command." },
  { "tree.symbols.bash_created", STRING, "$✚", "Indicator of a new file by a shell command." },
}

---@type code_preview.Option[]
M.schema = {}
---@type table<string, code_preview.Option>
local by_name = {}
---@type table<string, true>
local tables = { [""] = true }
for index, row in ipairs(ROWS) do
  M.schema[index] = { name = row[1], kind = row[2], default = row[3], about = row[4] }
  by_name[row[1]] = M.schema[index]
  for stop in row[1]:gmatch("()%.") do
    tables[row[1]:sub(1, stop - 1)] = true
  end
end

---@param name string
---@return any
function M.get(name)
  if state.switched[name] ~= nil then
    return state.switched[name]
  end
  local value = vim.g.code_preview
  for part in name:gmatch("[^.]+") do
    if type(value) ~= "table" then
      return by_name[name].default
    end
    value = value[part]
  end
  if by_name[name].kind.fits(value) then
    return value
  end
  return by_name[name].default
end

---@param name string
---@param value any
---@param problems string[]
local function check(name, value, problems)
  local label = "vim.g.code_preview" .. (name == "" and "" or "." .. name)
  local option = by_name[name]
  if option and not option.kind.fits(value) then
    table.insert(problems, ("%s takes %s; the default applies"):format(label, option.kind.name))
  elseif tables[name] and type(value) ~= "table" then
    table.insert(problems, label .. " takes a table; the defaults apply")
  elseif tables[name] then
    for key, inner in pairs(value) do
      check(name == "" and tostring(key) or name .. "." .. tostring(key), inner, problems)
    end
  elseif not option then
    table.insert(problems, label .. " is not an option")
  end
end

---@return string[]
function M.problems()
  local problems = {}
  if vim.g.code_preview ~= nil then
    check("", vim.g.code_preview, problems)
  end
  table.sort(problems)
  return problems
end

---Tell the user of each problem once.
function M.report_problems()
  for _, problem in ipairs(M.problems()) do
    if not state.reported[problem] then
      state.reported[problem] = true
      notices.warn(problem)
    end
  end
end

return M
