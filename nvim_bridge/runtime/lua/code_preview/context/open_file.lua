-- openFile: shows a file in a window that is meant for files, and selects text in it.
local editor = require("code_preview.editor")
local selection = require("code_preview.context.selection")

local M = {}

---@class (exact) code_preview.OpenFile
---@field path string
---@field start_text? string
---@field end_text? string
---@field select_to_end_of_line boolean
---@field make_frontmost boolean

---@param path string
---@return integer buf
local function load(path)
  local buf = editor.loaded_buffer(path) or vim.fn.bufadd(path)
  -- bufload() asks nothing about swap files.
  vim.fn.bufload(buf)
  vim.bo[buf].buflisted = true
  return buf
end

---The first and last place to select, each as a cursor position.
---@param buf integer
---@param request code_preview.OpenFile
---@return integer[][]?
---@return string? missing
local function find(buf, request)
  local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n")
  local first, last = text:find(request.start_text, 1, true)
  if not (first and last) then
    return nil, "startText"
  end
  if request.end_text and request.end_text ~= "" then
    last = select(2, text:find(request.end_text, last + 1, true))
  end
  if last and request.select_to_end_of_line then
    last = (text:find("\n", last, true) or #text + 1) - 1
  end
  if not last then
    return nil, "endText"
  end
  local places = {}
  for _, offset in ipairs({ first, math.max(first, last) }) do
    local before = text:sub(1, offset - 1)
    local _, newlines = before:gsub("\n", "")
    table.insert(places, { newlines + 1, offset - (before:match(".*()\n") or 0) - 1 })
  end
  return places
end

---@param buf integer
local function bring_to_front(buf)
  local shown = vim.fn.bufwinid(buf)
  local win = shown ~= -1 and shown or editor.ordinary_window()
  if win and (shown ~= -1 or vim.fn.getwinvar(win, "&winfixbuf", 0) == 0) then
    vim.api.nvim_set_current_win(win)
    vim.cmd("silent hide buffer " .. buf)
  else
    vim.cmd("silent tab sbuffer " .. buf)
  end
end

---@param request code_preview.OpenFile
---@return code_preview.Reply
function M.open(request)
  local buf = load(request.path)
  if request.make_frontmost then
    local places, missing
    if request.start_text and request.start_text ~= "" then
      places, missing = find(buf, request)
    end
    if missing then
      return { refused = ("%s is not in %s"):format(missing, request.path) }
    end
    bring_to_front(buf)
    if places then
      vim.api.nvim_win_set_cursor(0, places[1])
      vim.cmd("normal! zvv")
      vim.api.nvim_win_set_cursor(0, places[2])
      selection.on_move()
      -- In Visual mode the user's next key would replace the text. `gv` selects it again.
      vim.cmd("normal! o\27")
      selection.on_move()
    end
  end
  local lines = vim.api.nvim_buf_line_count(buf)
  return {
    value = { filePath = request.path, languageId = vim.bo[buf].filetype, lineCount = lines },
  }
end

return M
