-- Keeps what the person typed into a preview in a private file, until it is written or 30 days old.
--
-- If that file cannot be written, the text goes into a modified buffer, so that Neovim refuses :qa.
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local hunks = require("code_preview.preview.hunks")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

local FORMAT = 1
local KEPT_SECONDS = 30 * 24 * 3600
local PRUNE_SECONDS = 3600

---@class (exact) code_preview.Kept
---@field version integer
---@field path string
---@field text string
---@field comments code_preview.Comment[]
---@field time integer
---@field accepted? boolean An accept has carried it.
---@field merge? code_preview.Revision The merge that `text` corrects, if it is not the proposal.

---@return string
local function folder()
  return vim.fn.stdpath("state") .. "/code-preview/corrections"
end

---@param preview code_preview.Diff
---@return string
local function file_of(preview)
  return ("%s/%s.json"):format(folder(), preview.id)
end

---@param path string
---@param data string
local function write(path, data)
  vim.fn.mkdir(folder(), "p", "0700")
  local file = assert(uv.fs_open(path .. ".part", "w", tonumber("600", 8)))
  local written, failure = uv.fs_write(file, data)
  assert(uv.fs_close(file))
  assert(written == #data, failure or "the disk is full")
  assert(uv.fs_rename(path .. ".part", path))
end

---@param path string
---@return string?
local function contents(path)
  local file = io.open(path, "rb")
  if not file then
    return nil
  end
  local data = file:read("*a")
  file:close()
  return data
end

---@param path string
---@return code_preview.Kept? kept Nil if it is missing, damaged or from a later release.
local function read(path)
  local ok, kept = pcall(vim.json.decode, contents(path) or "")
  return ok and type(kept) == "table" and kept.version == FORMAT and kept or nil
end

---@param path string
local function remove(path)
  local _, failure, code = uv.fs_unlink(path)
  if failure and code ~= "ENOENT" and code ~= "ENOTDIR" then
    notices.warn("cannot remove a kept correction: " .. failure)
  end
end

---The text, and the comments after it.
---@param kept code_preview.Kept
---@return string[]
local function lines_of(kept)
  local lines = hunks.split(kept.text)
  for _, comment in ipairs(kept.comments) do
    local note = ("Comment on line %d: %s"):format(comment.line, comment.text)
    vim.list_extend(lines, hunks.split("\n" .. note))
  end
  return lines
end

---Put corrections that could not be stored into an ordinary buffer with no name.
---@param preview code_preview.Diff
---@param kept code_preview.Kept
---@param failure string
local function back_up(preview, kept, failure)
  if not buffers.is_loaded(preview.backup) then
    preview.backup = vim.api.nvim_create_buf(true, false)
    vim.bo[preview.backup].swapfile = false
    notices.warn("cannot keep your corrections on disk: " .. failure)
    notices.warn(("your corrections are in buffer %d; :w FILE saves it"):format(preview.backup))
  end
  vim.api.nvim_buf_set_lines(preview.backup, 0, -1, true, lines_of(kept))
end

---Remove the buffer that `back_up` made, unless the person has taken it up.
---@param preview code_preview.Diff
local function drop_backup(preview)
  local buf = preview.backup
  if not (buf and buffers.is_loaded(buf)) then
    return
  end
  local is_ours = vim.api.nvim_buf_get_name(buf) == "" and not vim.fn.win_findbuf(buf)[1]
  -- No buffer can be wiped while the command-line window is open.
  if is_ours and vim.fn.getcmdwintype() == "" then
    buffers.wipe(buf)
    preview.backup = nil
  end
end

---@param preview code_preview.Diff
---@return boolean
function M.exist(preview)
  return buffers.text(preview) ~= preview.new or #preview.comments > 0
end

---Whether there are corrections, and the daemon took just these with an accept.
---@param preview code_preview.Diff
---@return boolean
function M.are_accepted(preview)
  return preview.applied == true and M.exist(preview) and preview.sent == preview.text
end

---@param preview code_preview.Diff
function M.discard(preview)
  remove(file_of(preview))
  drop_backup(preview)
end

---@param preview code_preview.Diff
---@return boolean stored False if they are only in a buffer, of which the person has been told.
function M.save(preview)
  if not M.exist(preview) then
    M.discard(preview)
    return true
  end
  ---@type code_preview.Kept
  local kept = {
    version = FORMAT,
    path = preview.path,
    text = preview.text,
    comments = comments.list(preview),
    time = os.time(),
    accepted = M.are_accepted(preview) or nil,
    merge = preview.revision > 0 and {
      revision = preview.revision,
      old = preview.old,
      new = preview.new,
      warnings = preview.warnings,
    } or nil,
  }
  local ok, failure = pcall(write, file_of(preview), vim.json.encode(kept))
  if ok then
    drop_backup(preview)
  else
    back_up(preview, kept, tostring(failure))
  end
  return ok
end

---Make a preview show this text and these comments, as corrections to this revision if one is given.
---@param preview code_preview.Diff It has no buffer.
---@param work { text: string, comments: code_preview.Comment[] }
---@param revision? code_preview.Revision
function M.restore(preview, work, revision)
  for _, key in ipairs(revision and { "revision", "old", "new", "warnings" } or {}) do
    preview[key] = assert(revision)[key]
  end
  preview.text, preview.comments = work.text, work.comments
  preview.hunks, preview.hunks_of = nil, nil
end

---Take up the corrections that another Neovim made to this preview.
---@param preview code_preview.Diff
function M.resume(preview)
  local kept = read(file_of(preview))
  if kept then
    M.restore(preview, kept, kept.merge)
  end
end

---@return string[]
local function stored_files()
  local paths = {}
  local entries = uv.fs_scandir(folder())
  for name in entries and uv.fs_scandir_next or next, entries or {} do
    table.insert(paths, folder() .. "/" .. name)
  end
  return paths
end

---@param kept code_preview.Kept
---@return boolean
local function is_on_disk(kept)
  local info = uv.fs_stat(kept.path)
  return info ~= nil and info.size == #kept.text and contents(kept.path) == kept.text
end

---Remove what is past its time, and what was written after the Neovim that accepted it had left.
local function prune()
  state.pruned_at = os.time()
  for _, path in ipairs(stored_files()) do
    local kept, info = read(path), uv.fs_stat(path)
    local time = kept and kept.time or info and info.mtime.sec or os.time()
    local is_written = kept and kept.accepted and is_on_disk(kept)
    if is_written or os.time() - time > KEPT_SECONDS then
      remove(path)
    end
  end
end

function M.prune_if_due()
  if os.time() - (state.pruned_at or 0) > PRUNE_SECONDS then
    prune()
  end
end

---All kept corrections, newest first.
---@return code_preview.Kept[]
function M.kept()
  prune()
  local all = {}
  for _, path in ipairs(stored_files()) do
    if vim.endswith(path, ".json") then
      all[#all + 1] = read(path) or notices.warn(path .. " is damaged, or from a later release")
    end
  end
  table.sort(all, function(a, b)
    return a.time > b.time
  end)
  return all
end

---A listed scratch buffer with the text, and the comments after it.
---@param kept code_preview.Kept
---@return integer
function M.to_buffer(kept)
  local buf = vim.api.nvim_create_buf(true, true)
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines_of(kept))
  local file = notices.printable(vim.fs.basename(kept.path))
  vim.api.nvim_buf_set_name(buf, ("recovered://%d/%s"):format(buf, file))
  vim.bo[buf].syntax = vim.filetype.match({ buf = buf, filename = kept.path }) or ""
  return buf
end

return M
