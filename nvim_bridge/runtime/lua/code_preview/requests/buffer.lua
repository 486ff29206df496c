-- A request's buffer. A plan's holds only the plan, to correct. Any other's cannot be changed.
local comments = require("code_preview.preview.comments")
local form = require("code_preview.requests.form")
local notices = require("code_preview.screen.notices")

local M = {}

local namespace = vim.api.nvim_create_namespace("code_preview.requests")
local SPELLED_OUT = "()<U%+%x+>()"

---@param request code_preview.ShownRequest
---@return boolean
function M.is_editable(request)
  return request.kind == "plan" and request.acts[1] ~= nil
end

---@param text string
---@return string[]
function M.lines_of(text)
  return vim.split((text:gsub("\n$", "")), "\n", { plain = true })
end

---The request's own text comes first, so that nothing else can push it out of sight.
---@param request code_preview.ShownRequest
---@return code_preview.Row[]
function M.rows(request)
  local rows = form.rows(request)
  for _, line in ipairs(rows[1] and {} or M.lines_of(request.text)) do
    table.insert(rows, { text = line })
  end
  if M.is_editable(request) then
    return rows
  end
  rows[#rows + 1] = (request.warnings[1] or request.details[1]) and { text = "" } or nil
  for _, warning in ipairs(request.warnings) do
    table.insert(rows, { text = "▌ " .. warning, group = "CodePreviewWarning" })
  end
  for _, detail in ipairs(request.details) do
    for _, line in ipairs(M.lines_of(detail.label .. ": " .. detail.text)) do
      table.insert(rows, { text = "▌ " .. line, group = "CodePreviewHint" })
    end
  end
  for _, each in ipairs(request.acts) do
    local row = { text = "▌ Always: " .. each.label, group = "CodePreviewHint" }
    rows[#rows + 1] = each.act == "always" and row or nil
  end
  return rows
end

---@param buf integer
---@param line integer From 0.
---@param from integer
---@param to integer
---@param group string
local function highlight(buf, line, from, to, group)
  vim.api.nvim_buf_set_extmark(buf, namespace, line, from, { end_col = to, hl_group = group })
end

---Put the request into its buffer, in place of all that is there.
---@param request code_preview.ShownRequest
function M.fill(request)
  local buf = assert(request.buf)
  local rows = M.rows(request)
  local lines = vim.tbl_map(function(row)
    return row.text
  end, rows)
  local levels = vim.bo[buf].undolevels
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  vim.bo[buf].modifiable = M.is_editable(request)
  vim.bo[buf].undolevels = levels
  vim.bo[buf].modified = false
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for index, row in ipairs(rows) do
    if row.group then
      highlight(buf, index - 1, 0, #row.text, row.group)
    end
    for from, to in row.text:gmatch(SPELLED_OUT) do
      highlight(buf, index - 1, tonumber(from) - 1, tonumber(to) - 1, "CodePreviewInvisible")
    end
  end
end

---@param request code_preview.ShownRequest
---@return boolean
function M.is_loaded(request)
  return request.buf ~= nil and vim.api.nvim_buf_is_loaded(request.buf)
end

---The plan as the user has corrected it, if they have.
---@param request code_preview.ShownRequest
---@return string?
function M.corrected(request)
  if M.is_editable(request) and M.is_loaded(request) then
    local lines = vim.api.nvim_buf_get_lines(request.buf, 0, -1, true)
    local is_same = vim.deep_equal(lines, M.lines_of(request.text))
    return not is_same and table.concat(lines, "\n") .. "\n" or nil
  end
end

---@param request code_preview.ShownRequest
local function handle_files(request)
  local has_told = false
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = request.buf,
    callback = function()
      if not has_told then
        notices.say("a write decides no request; the bar has the keys that do")
      end
      has_told = true
    end,
  })
  vim.api.nvim_create_autocmd("BufReadCmd", {
    buffer = request.buf,
    callback = function()
      M.fill(request)
    end,
  })
end

---@param request code_preview.ShownRequest
function M.create(request)
  if request.buf and vim.api.nvim_buf_is_valid(request.buf) then
    vim.api.nvim_buf_delete(request.buf, { force = true })
  end
  local buf = vim.api.nvim_create_buf(false, true)
  request.buf = buf
  vim.api.nvim_buf_set_name(buf, ("code-preview-request://%d/%s"):format(buf, request.kind))
  -- So Neovim does not quit over a corrected plan without a word.
  vim.bo[buf].buftype = "acwrite"
  vim.bo[buf].modeline = false
  vim.b[buf].code_preview_request = request.id
  M.fill(request)
  handle_files(request)
end

---Remove the buffer of a request that has ended. What the user wrote and did not send is kept.
---@param request code_preview.ShownRequest
function M.discard(request)
  local buf = request.buf
  if not (buf and vim.api.nvim_buf_is_valid(buf)) then
    return
  end
  local kept = { M.corrected(request) }
  for _, comment in ipairs(comments.list(request)) do
    table.insert(kept, ("Line %d: %s"):format(comment.line, comment.text))
  end
  for _, question in ipairs(request.questions) do
    kept[#kept + 1] = question.own_words
  end
  if kept[1] and (not request.is_decided_here or request.sent == "hand_back") then
    local copy = vim.api.nvim_create_buf(true, true)
    vim.api.nvim_buf_set_lines(copy, 0, -1, true, M.lines_of(table.concat(kept, "\n")))
    notices.warn(("what you wrote was not sent, and is in :buffer %d"):format(copy))
  end
  notices.attempt(vim.api.nvim_buf_delete, buf, { force = true })
end

return M
