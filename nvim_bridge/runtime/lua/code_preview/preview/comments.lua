-- The user's comments on lines of a proposal or a plan. Extmarks carry them through corrections.
local buffers = require("code_preview.preview.buffers")
local notices = require("code_preview.screen.notices")

local M = {}

---@alias code_preview.Commented code_preview.Diff|code_preview.ShownRequest

local namespace = vim.api.nvim_create_namespace("code_preview.comments")

---Move a comment's lines to where its extmark now is.
---@param buf integer
---@param comment code_preview.Comment
local function follow(buf, comment)
  local mark = comment.mark
    and vim.api.nvim_buf_get_extmark_by_id(buf, namespace, comment.mark, { details = true })
  local count = vim.api.nvim_buf_line_count(buf)
  if mark and mark[3] then
    comment.line, comment.end_line = mark[1] + 1, mark[3].end_row + 1
  end
  comment.line = math.min(comment.line, count)
  comment.end_line = math.max(comment.line, math.min(comment.end_line, count))
end

---The comments as a decision carries them, in the order of their lines.
---@param preview code_preview.Commented
---@return code_preview.Comment[]
function M.list(preview)
  local list = {}
  for _, comment in ipairs(preview.comments) do
    if buffers.is_loaded(preview.buf) then
      follow(preview.buf, comment)
    end
    table.insert(list, {
      id = comment.id,
      line = comment.line,
      end_line = comment.end_line,
      text = comment.text,
      quote = comment.quote,
    })
  end
  table.sort(list, function(a, b)
    return a.line < b.line
  end)
  return list
end

---@param text string
---@param width integer
---@return table[]
local function wrapped(text, width)
  local rows = {}
  for _, row in ipairs(vim.fn.split(text, ([[.\{1,%d}\%%(\s\|$\)\zs]]):format(width))) do
    table.insert(rows, { { "▌ " .. row, "CodePreviewComment" } })
  end
  return rows
end

---@param preview code_preview.Commented
---@param width integer The window's columns for text.
function M.draw(preview, width)
  local buf = assert(preview.buf)
  for _, comment in ipairs(preview.comments) do
    follow(buf, comment)
    local lines = vim.api.nvim_buf_get_lines(buf, comment.line - 1, comment.end_line, true)
    local range = #lines > 1 and ("%d-%d: "):format(comment.line, comment.end_line) or ""
    local text = range .. notices.printable(comment.text)
    local fits = vim.api.nvim_strwidth(lines[1] .. text) + 8 <= width
    comment.mark = vim.api.nvim_buf_set_extmark(buf, namespace, comment.line - 1, 0, {
      id = comment.mark,
      end_row = comment.end_line - 1,
      end_col = #lines[#lines],
      virt_text = fits and { { " ▌ " .. text, "CodePreviewComment" } } or nil,
      virt_lines = not fits and wrapped(text, math.max(width - 4, 10)) or nil,
      hl_mode = "combine",
    })
  end
end

---@param preview code_preview.Commented
---@param line integer
---@return code_preview.Comment?
function M.at(preview, line)
  for _, comment in ipairs(preview.comments) do
    follow(preview.buf, comment)
    if comment.line <= line and line <= comment.end_line then
      return comment
    end
  end
end

---@param preview code_preview.Commented
---@param comment code_preview.Comment
function M.remove(preview, comment)
  preview.comments = vim.tbl_filter(function(other)
    return other ~= comment
  end, preview.comments)
  if comment.mark then
    vim.api.nvim_buf_del_extmark(preview.buf, namespace, comment.mark)
  end
end

---Add, change or remove the comment on the lines that a command names, in the current buffer.
---@param preview code_preview.Commented
---@param request code_preview.Request
---@param draw function
function M.ask(preview, request, draw)
  local first, last = unpack(request.range or { vim.fn.line("."), vim.fn.line(".") })
  local existing = M.at(preview, first)
  if existing and not request.range then
    first, last = existing.line, existing.end_line
  end
  local quote = table.concat(vim.api.nvim_buf_get_lines(0, first - 1, last, true), "\n")
  ---@param text? string
  local function take(text)
    if text and (preview.ending or not buffers.is_loaded(preview.buf)) then
      notices.warn("it ended before this comment: " .. text)
    elseif text then
      if existing then
        M.remove(preview, existing)
      end
      if text:find("%S") then
        table.insert(
          preview.comments,
          { line = first, end_line = last, text = text, quote = quote }
        )
      end
      -- At once, so that the comment has its mark before the next key moves its line.
      draw()
    end
  end
  if request.text and request.text ~= "" then
    take(request.text)
    return
  end
  vim.ui.input({ prompt = "Comment: ", default = existing and existing.text }, take)
end

return M
