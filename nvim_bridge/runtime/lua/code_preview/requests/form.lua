-- A request's questions, as lines on which the user chooses.
local notices = require("code_preview.screen.notices")

local M = {}

---One line of a request's buffer.
---@class (exact) code_preview.Row
---@field text string
---@field group? string Its highlight.
---@field question? code_preview.Question
---@field label? string The option on it. Without one, a question's line takes the user's words.

---@param question code_preview.Question
---@param is_chosen any
---@return string
local function box(question, is_chosen)
  return (question.multiple and "  [%s] " or "  (%s) "):format(is_chosen and "x" or " ")
end

---@param request code_preview.ShownRequest
---@return code_preview.Row[]
function M.rows(request)
  local rows = {}
  for index, question in ipairs(request.questions) do
    rows[#rows + 1] = index > 1 and { text = "" } or nil
    table.insert(rows, { text = question.text, group = "CodePreviewPath" })
    for _, option in ipairs(question.options) do
      local about = option.description ~= "" and ": " .. option.description or ""
      local text = box(question, (question.chosen or {})[option.label]) .. option.label .. about
      table.insert(rows, { text = text, question = question, label = option.label })
    end
    if request.acts[1] then
      local words = question.own_words
      local text = box(question, words) .. notices.printable(words or "Your own words…")
      table.insert(rows, { text = text, question = question })
    end
  end
  return rows
end

---Choose what a row offers, or take that choice back.
---@param row code_preview.Row
---@param on_change function
function M.choose(row, on_change)
  local question = assert(row.question)
  local chosen = question.chosen or {}
  if row.label then
    question.chosen = question.multiple and chosen or {}
    question.chosen[row.label] = not chosen[row.label] or nil
    question.own_words = question.multiple and question.own_words or nil
    on_change()
    return
  end
  vim.ui.input({ prompt = "Answer: ", default = question.own_words }, function(words)
    if words then
      question.own_words = words:find("%S") and words or nil
      question.chosen = (question.multiple or not question.own_words) and chosen or {}
      on_change()
    end
  end)
end

---For each question, the chosen labels and then the user's own words.
---@param request code_preview.ShownRequest
---@return string[][]
function M.answers(request)
  return vim.tbl_map(function(question)
    local answer = {}
    for _, option in ipairs(question.options) do
      answer[#answer + 1] = (question.chosen or {})[option.label] and option.label or nil
    end
    answer[#answer + 1] = question.own_words
    return answer
  end, request.questions)
end

return M
