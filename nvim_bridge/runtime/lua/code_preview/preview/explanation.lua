-- Why an edit is proposed: the user's prompt, and what the model said before the edit. The whole text
-- is in a float, which behaves as a hover does. view/explanation_rows.lua draws its start.
local editor = require("code_preview.editor")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")

local M = {}

---@class (exact) code_preview.Passage
---@field label string
---@field brief string
---@field text string

local MOST_COLUMNS = 100

---Take the explanations that the daemon has completed since their previews were sent.
---@param explanations table<string, code_preview.Passage[]> By preview id.
function M.update(explanations)
  for id, passages in pairs(explanations) do
    local preview = lookup.with_id(id)
    if preview then
      preview.explanation = passages
      require("code_preview.preview.lifecycle").changed(preview)
    end
  end
end

---@param preview code_preview.Diff
---@return integer buf
local function whole_text(preview)
  local buf = vim.api.nvim_create_buf(false, true)
  local namespace = vim.api.nvim_create_namespace("code_preview_explanation")
  ---@param row integer
  ---@param group string
  local function highlight(row, group)
    vim.api.nvim_buf_set_extmark(buf, namespace, row, 0, { line_hl_group = group })
  end
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, { notices.printable(preview.owner) })
  highlight(0, "CodePreviewAgent")
  for _, passage in ipairs(preview.explanation) do
    local count = vim.api.nvim_buf_line_count(buf)
    local lines = vim.split("\n" .. passage.label .. "\n" .. passage.text, "\n", { plain = true })
    vim.api.nvim_buf_set_lines(buf, count, count, true, lines)
    highlight(count + 1, "CodePreviewPath")
  end
  vim.bo[buf].modeline = false
  vim.bo[buf].modifiable = false
  vim.bo[buf].bufhidden = "wipe"
  vim.b[buf].code_preview_explanation = true
  for _, key in ipairs({ "q", "<Esc>" }) do
    vim.keymap.set("n", key, "<Cmd>close<CR>", { buffer = buf, nowait = true })
  end
  return buf
end

---@param buf integer
---@return table The float's configuration.
local function placement(buf)
  local width = math.max(math.min(vim.o.columns - 4, MOST_COLUMNS), 1)
  local rows = 0
  for _, line in ipairs(vim.api.nvim_buf_get_lines(buf, 0, -1, true)) do
    -- A line that is broken at its spaces can take one row more than its width says.
    local columns = vim.fn.strdisplaywidth((line:gsub("%z", "^@")))
    rows = rows + (columns > width and math.ceil(columns / width) + 1 or 1)
  end
  local height = math.max(math.min(rows, vim.o.lines - 6), 1)
  return {
    relative = "editor",
    row = 2,
    col = math.floor((vim.o.columns - width - 2) / 2),
    width = width,
    height = height,
    style = "minimal",
    border = "rounded",
    title = rows > height and " Press the key again to scroll " or nil,
    noautocmd = true,
  }
end

---@param win? integer
local function close(win)
  if win and vim.api.nvim_win_is_valid(win) then
    vim.api.nvim_win_close(win, true)
  end
end

---Show the whole text until the next move. If it is on show already, go into it.
---@param view code_preview.View The float takes the place of its help, and so closes with it.
function M.open(view)
  local shown = view.help_win and vim.api.nvim_win_is_valid(view.help_win) and view.help_win
  if shown and vim.b[vim.api.nvim_win_get_buf(shown)].code_preview_explanation then
    vim.api.nvim_set_current_win(shown)
    return
  elseif not view.preview.explanation[1] then
    notices.say("no prompt or explanation is known for this change")
    return
  end
  close(view.help_win)
  local buf = whole_text(view.preview)
  local win = vim.api.nvim_open_win(buf, false, placement(buf))
  view.help_win = win
  editor.set_local(win, { wrap = true, linebreak = true, diff = false, foldenable = false })
  vim.api.nvim_create_autocmd({ "CursorMoved", "InsertEnter", "WinEnter", "CmdlineEnter" }, {
    group = vim.api.nvim_create_augroup("code_preview_explanation", {}),
    callback = function()
      if vim.api.nvim_get_current_win() ~= win then
        -- Closing it while its tab is being left can crash Neovim 0.10.
        vim.schedule_wrap(close)(win)
        return true
      end
    end,
  })
end

return M
