-- Reloads the open, unmodified buffer of a file that an agent writes after a decision, and
-- has the language servers told of that write.
local activity = require("code_preview.screen.activity")
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local uv = require("code_preview.compat").uv
local written = require("code_preview.language_servers.written")

local M = {}

-- No agent says when it has written, so look often at first, and then for a good while.
local EAGER_MILLISECONDS, PATIENT_MILLISECONDS = 3000, 10 * 60 * 1000

---@param buf integer
local function reload_if_changed(buf)
  local choose = vim.api.nvim_create_autocmd("FileChangedShell", {
    buffer = buf,
    callback = function()
      vim.v.fcs_choice = vim.v.fcs_reason == "deleted" and "" or "edit"
    end,
  })
  notices.attempt(vim.api.nvim_buf_call, buf, function()
    vim.cmd(editor.was_new(buf) and "silent keepalt edit" or "silent checktime " .. buf)
  end)
  if vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_del_autocmd(choose)
  end
end

---@return table<string, integer> buffers By the path of each one's file.
local function loaded_buffers()
  local found = {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local path = vim.api.nvim_buf_is_loaded(buf) and editor.file_path(buf)
    if path then
      found[path] = buf
    end
  end
  return found
end

---Reload the buffers whose files have been written, and tell the language servers.
---@return boolean eager Whether a write was announced just now.
function M.catch_up()
  local eager = false
  local open = loaded_buffers()
  written.announce(vim.tbl_keys(state.writes))
  for path, write in pairs(state.writes) do
    local buf = open[path]
    local age = timers.now() - write.since
    local info = uv.fs_stat(path)
    local seen = info and { info.mtime, info.size, info.ino } or {}
    local follows = info and buf and vim.api.nvim_buf_is_loaded(buf) and not vim.bo[buf].modified
    if follows and not vim.deep_equal(seen, write.seen) then
      write.seen = seen
      reload_if_changed(buf)
    end
    eager = eager or age < EAGER_MILLISECONDS
    if age > (buf and PATIENT_MILLISECONDS or EAGER_MILLISECONDS) then
      state.writes[path] = nil
    end
  end
  return eager
end

local function look()
  local eager = activity.lock(debug.getinfo(2, "l") ~= nil) or M.catch_up()
  if next(state.writes) then
    -- Each file costs a look at the disk, so a turn with thousands is looked at less often.
    local pause = math.min(math.max(vim.tbl_count(state.writes), 100), EAGER_MILLISECONDS)
    timers.start("follow", eager and pause or 1000, look)
  end
end

---Watch a file that an agent may be about to write.
---@param path string
function M.expect(path)
  state.writes[path] = { since = timers.now() }
  timers.start("follow", 20, look)
end

return M
