-- The name of a session's buffer.
--
-- It has the form that :terminal gives, so that autocommands for term://* apply. Its command
-- attaches to the session, since Neovim runs that command when it loads a saved Vim session.
local notices = require("code_preview.screen.notices")

local M = {}

local COMMAND = "exec code-preview session attach "

---@param buf integer
---@param session string Three dots while it is being started, which is no session's name.
function M.give(buf, session)
  local before = vim.api.nvim_buf_get_name(buf)
  local folder = vim.fn.fnamemodify(vim.fn.getcwd(), ":~"):gsub("/$", "/.")
  -- The number sets it apart from a buffer that another Neovim has saved.
  local name = ("term://%s//%d%d:%s%s"):format(folder, vim.fn.getpid(), buf, COMMAND, session)
  notices.attempt(vim.api.nvim_buf_set_name, buf, name)
  -- Renaming leaves a buffer of the old name, which would start a job when it is entered.
  for _, each in ipairs(before ~= "" and vim.api.nvim_list_bufs() or {}) do
    if each ~= buf and vim.api.nvim_buf_get_name(each) == before then
      notices.attempt(vim.api.nvim_buf_delete, each, { force = true })
    end
  end
end

---The session that a buffer's name stands for.
---@param buf integer
---@return string?
function M.session(buf)
  return vim.api.nvim_buf_get_name(buf):match("^term://.*:" .. vim.pesc(COMMAND) .. "(%S+)$")
end

return M
