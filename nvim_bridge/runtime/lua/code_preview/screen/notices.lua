-- Messages for the user. None may cause a hit-enter prompt, which would swallow a key.
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")

local M = {}

local MOST_WAITING = 20

---Make text from an agent or a file fit for one line of the screen.
---@param text string
---@return string
function M.printable(text)
  return vim.fn.strtrans((text:gsub("%z", "^@"):gsub("\n", "^J")))
end

---@param text string
---@param level? integer
function M.say(text, level)
  if #state.notices >= MOST_WAITING then
    table.remove(state.notices, 1)
  end
  table.insert(state.notices, { text = M.printable(text), level = level or vim.log.levels.INFO })
  scheduler.wake()
end

---@param text string
function M.warn(text)
  M.say(text, vim.log.levels.WARN)
end

---Run something that fires the user's autocommands. Their error is reported, and stops nothing.
---@param action function
---@param ... any
function M.attempt(action, ...)
  local ok, failure = pcall(action, ...)
  if not ok then
    M.warn("an autocommand failed: " .. tostring(failure):gsub("\nstack traceback.*", ""))
  end
end

---@param notice { text: string, level: integer }
local function echo(notice)
  -- Unlike the API, :echomsg can shorten a message to fit, and keep all of it in :messages.
  local shortmess = vim.o.shortmess
  vim.opt.shortmess:append("T")
  vim.g.code_preview_notice = "code-preview: " .. notice.text
  vim.cmd.redraw()
  vim.cmd.echohl(notice.level >= vim.log.levels.WARN and "WarningMsg" or "None")
  vim.cmd("echomsg g:code_preview_notice | echohl None")
  vim.g.code_preview_notice = nil
  vim.o.shortmess = shortmess
end

function M.flush()
  local waiting = state.notices
  state.notices = {}
  local source = type(vim.notify) == "function" and debug.getinfo(vim.notify, "S").source or ""
  local built_in = source:find("vim/_[%w/]*editor") ~= nil
  for _, notice in ipairs(waiting) do
    if built_in then
      echo(notice)
    else
      vim.notify(notice.text, notice.level, { title = "code-preview" })
    end
  end
end

return M
