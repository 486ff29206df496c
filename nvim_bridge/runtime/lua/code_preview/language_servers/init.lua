-- Has the user's language servers judge the preview that is on show, before it is written.
--
-- A server knows one text for each file, and the user's own instance must keep the real one. So
-- each server is started a second time, and only previews are attached to that instance.
--
-- 1. configs.lua finds the servers that the real file has, or would get if it were opened.
-- 2. servers.lua starts the second instances as ordinary clients, and stops them when idle.
-- 3. proxy.lua stands between such a client and its process. It gives the preview the real file's
--    address, and lets through only what reads.
-- 4. judge.lua shows the server the old text and then the proposal, with the rest of its patch.
-- 5. findings.lua compares the two reports, to tell the new diagnostics from the old.
--
-- Apart from that, written.lua tells every server of the files that agents write.
-- All of it runs from timers and replies, so neither drawing nor deciding waits for a server.
local activity = require("code_preview.screen.activity")
local buffers = require("code_preview.preview.buffers")
local config = require("code_preview.config")
local privacy = require("code_preview.context.privacy")
local state = require("code_preview.state")
local timers = require("code_preview.timers")

local M = {}

M.IS_SUPPORTED = vim.fn.has("nvim-0.10") == 1

-- Long enough for the preview to be drawn first.
local START_MILLISECONDS = 30
local ERROR, WARNING = 1, 2

---@param preview code_preview.Diff
---@return boolean
local function can_be_judged(preview)
  return config.get("language_servers")
    and not (preview.ending or preview.plain or preview.is_part)
    and buffers.is_loaded(preview.buf)
    and vim.bo[preview.buf].filetype ~= ""
end

local function follow_view()
  -- Finding the servers takes a buffer for a moment, and a locked editor could not delete it.
  if activity.lock(false) then
    return M.update()
  end
  -- A preview that the user has jumped out of keeps its servers, since they are likely to return.
  local preview = state.view and state.view.preview or state.judged
  state.judged = preview and can_be_judged(preview) and preview or nil
  if state.judged or package.loaded["code_preview.language_servers.servers"] then
    require("code_preview.language_servers.servers").turn_to(state.judged)
  end
end

---Turn the servers to the preview that is on show, in a moment. Calling it again costs little.
function M.update()
  if M.IS_SUPPORTED then
    timers.start("language servers", START_MILLISECONDS, follow_view)
  end
end

---Give each of the previews that have just arrived the list of its patch's files. The list keeps a
---file that is accepted first, as that is not written until the others are decided.
---@param previews code_preview.Preview[]
function M.group(previews)
  local patches = {}
  for _, preview in ipairs(state.previews) do
    if preview.patch and preview.patch_files then
      patches[preview.patch] = preview.patch_files
    end
  end
  for _, preview in ipairs(previews) do
    if preview.patch then
      patches[preview.patch] = patches[preview.patch] or {}
      preview.patch_files = patches[preview.patch]
      table.insert(preview.patch_files, preview)
    end
  end
end

---The new diagnostics of one severity, by line. A report on an earlier text does not count.
---@param preview code_preview.Diff
---@param severity integer
---@return lsp.Diagnostic[]
local function new_diagnostics(preview, severity)
  local found = {}
  for _, report in pairs(preview.reports or {}) do
    for _, item in ipairs(report.text == preview.text and report.new or {}) do
      found[#found + 1] = (item.severity or ERROR) == severity and item or nil
    end
  end
  table.sort(found, function(a, b)
    return a.range.start.line < b.range.start.line
  end)
  return found
end

---@param count integer
---@param noun string
---@return string
local function counted(count, noun)
  return ("%d new %s%s"):format(count, noun, count == 1 and "" or "s")
end

---What the bar says of the new diagnostics. It says nothing if no server judges the preview.
---@param preview code_preview.Diff
---@return string? text
---@return string? highlight
function M.summary(preview)
  local errors = #new_diagnostics(preview, ERROR)
  local warnings = #new_diagnostics(preview, WARNING)
  if errors > 0 then
    return counted(errors, "error"), "DiagnosticError"
  elseif warnings > 0 then
    return counted(warnings, "warning"), "DiagnosticWarn"
  end
  local is_certain = next(preview.reports or {}) ~= nil
  for _, report in pairs(preview.reports or {}) do
    if report.text ~= preview.text then
      return "checking…", "CodePreviewHint"
    end
    is_certain = is_certain and report.is_certain == true
  end
  return is_certain and "no new errors" or nil, "CodePreviewHint"
end

---The sign for the worst new diagnostic on some lines, where a window has no sign column.
---@param preview code_preview.Diff
---@param first integer
---@param last integer
---@return string? letter
---@return string? highlight
function M.sign(preview, first, last)
  local worst = math.huge
  for _, report in pairs(preview.reports or {}) do
    for _, item in ipairs(report.text == preview.text and report.new or {}) do
      local line = item.range.start.line + 1
      worst = first <= line and line <= last and math.min(worst, item.severity or ERROR) or worst
    end
  end
  if worst == ERROR then
    return "E", "DiagnosticSignError"
  elseif worst == WARNING then
    return "W", "DiagnosticSignWarn"
  end
end

---The new errors in the text as it stands, or else the new warnings, for the daemon to word.
---@param preview code_preview.Diff
---@return table[] errors Each is a NewError of protocol/editor.py.
function M.new_errors(preview)
  buffers.text(preview)
  local errors = new_diagnostics(preview, ERROR)
  local is_private = privacy.is_named_private(preview.path)
  return vim.tbl_map(function(item)
    local row = item.range.start.line
    local quote = vim.api.nvim_buf_get_lines(preview.buf, row, row + 1, false)[1]
    return {
      line = row + 1,
      code = item.code and tostring(item.code),
      message = not is_private and item.message or nil,
      quote = not is_private and quote or nil,
    }
  end, errors[1] and errors or new_diagnostics(preview, WARNING))
end

return M
