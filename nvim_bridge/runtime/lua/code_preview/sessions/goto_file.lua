-- `gf` and `gF` in a session's window. The file opens beside the agent, and not in its place.
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")
local window = require("code_preview.sessions.window")

local M = {}

---The line number that follows the file's name under the cursor, as in `a.py:12` or `a.py line 12`.
---@param name string
---@return integer?
local function line_after(name)
  local text = vim.api.nvim_get_current_line()
  local _, last = text:find(name, math.max(vim.fn.col(".") - #name + 1, 1), true)
  local rest = text:sub((last or #text) + 1)
  return tonumber(rest:match("^%p? ?%(?(%d+)") or rest:match('^"?,? line (%d+)'))
end

---@param folder string The session's, from which its program names files.
---@param to_line boolean
local function open(folder, to_line)
  local name = vim.fn.expand("<cfile>")
  local beside = folder .. "/" .. name
  local path = vim.fn.filereadable(beside) == 1 and beside or vim.fn.findfile(name)
  if path == "" then
    notices.warn(("cannot find the file %q"):format(name))
    return
  end
  local line = to_line and line_after(name)
  local buf = vim.fn.bufadd(vim.fn.fnamemodify(path --[[@as string]], ":p"))
  local from = vim.api.nvim_get_current_win()
  local win = editor.ordinary_window()
  if editor.is_float(from) then
    -- It would cover the file.
    window.close(from)
  end
  if win then
    vim.api.nvim_set_current_win(win)
  else
    vim.cmd("topleft vnew")
  end
  vim.bo[buf].buflisted = true
  notices.attempt(vim.cmd.buffer, buf)
  if line and vim.api.nvim_get_current_buf() == buf then
    vim.fn.cursor(line, 1)
  end
end

---Map the two keys in a viewer's buffer, unless the user has given them a meaning.
---@param buf integer
---@param folder fun(): string
function M.map(buf, folder)
  local taken = {}
  for _, mapping in ipairs(vim.api.nvim_get_keymap("n")) do
    taken[mapping.lhs] = true
  end
  for keys, to_line in pairs({ gf = false, gF = true }) do
    if not taken[keys] then
      vim.keymap.set("n", keys, function()
        open(folder(), to_line)
      end, { buffer = buf, desc = "Open the file beside the agent" })
    end
  end
end

return M
