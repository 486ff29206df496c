-- The float that lists the keys, under the whole path and every warning. It closes at the next move,
-- so dismissing it costs no key.
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local kinds = require("code_preview.preview.kinds")
local notices = require("code_preview.screen.notices")
local warnings = require("code_preview.view.warnings")

local M = {}

---A line for each key of these groups of options.
---@param groups string[]
---@param words table<string, string|false> Where a key does something else, or nothing.
---@return string[]
function M.keys(groups, words)
  local lines = {}
  for _, group in ipairs(groups) do
    for _, option in ipairs(config.schema) do
      local key = vim.startswith(option.name, group .. ".") and config.get(option.name)
      if key and words[option.name] ~= false then
        table.insert(lines, (" %-7s %s "):format(key, words[option.name] or option.about))
      end
    end
  end
  return lines
end

---@param preview code_preview.Diff
---@return string[]
function M.text(preview)
  local lines = { " " .. notices.printable(preview.path) }
  for _, warning in ipairs(warnings.of(preview)) do
    table.insert(lines, " ⚠ " .. warning)
  end
  local kind = kinds.of(preview)
  table.insert(lines, "")
  table.insert(lines, " :w      " .. kind.words.help.write)
  table.insert(lines, " :q      " .. kind.words.help.quit)
  return vim.list_extend(lines, M.keys(kind.keys, kind.words.help))
end

---@param view { help_win?: integer } The view or the review with which the float closes.
---@param lines string[]
function M.open(view, lines)
  local function close()
    if view.help_win and vim.api.nvim_win_is_valid(view.help_win) then
      vim.api.nvim_win_close(view.help_win, true)
    end
  end
  close()
  local buf = vim.api.nvim_create_buf(false, true)
  local widths = vim.tbl_map(vim.api.nvim_strwidth, lines)
  local rows = 0
  local width = math.min(math.max(unpack(widths)), vim.o.columns - 2)
  for _, each in ipairs(widths) do
    rows = rows + math.max(math.ceil(each / width), 1)
  end
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  vim.bo[buf].bufhidden = "wipe"
  view.help_win = vim.api.nvim_open_win(buf, false, {
    relative = "editor",
    row = 2,
    col = vim.o.columns - width - 2,
    width = width,
    height = math.max(math.min(rows, vim.o.lines - 5), 1),
    style = "minimal",
    border = "rounded",
    focusable = false,
    noautocmd = true,
  })
  editor.set_local(view.help_win, { wrap = true, diff = false })
  vim.api.nvim_create_autocmd({ "CursorMoved", "InsertEnter", "WinLeave", "CmdlineEnter" }, {
    group = vim.api.nvim_create_augroup("code_preview_help", {}),
    once = true,
    callback = close,
  })
end

return M
