-- Keeps what the person typed into a preview in a private file, until an agent has it.
local buffers = require("code_preview.preview.buffers")
local comments = require("code_preview.preview.comments")
local hunks = require("code_preview.preview.hunks")
local notices = require("code_preview.screen.notices")
local uv = require("code_preview.compat").uv

local M = {}

local FORMAT = 1
local KEPT_SECONDS = 30 * 24 * 3600

---@class (exact) code_preview.Kept
---@field version integer
---@field path string
---@field text string
---@field comments code_preview.Comment[]
---@field time integer

---@return string
local function folder()
  return vim.fn.stdpath("state") .. "/code-preview/corrections"
end

---@param preview code_preview.Preview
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
---@return code_preview.Kept?
local function read(path)
  local file = io.open(path, "rb")
  if not file then
    return nil
  end
  local ok, kept = pcall(vim.json.decode, file:read("*a"))
  file:close()
  if ok and type(kept) == "table" and kept.version == FORMAT then
    return kept
  end
  notices.warn(path .. " is damaged, or from a later release")
end

---@param preview code_preview.Preview
---@return boolean
function M.exist(preview)
  return buffers.text(preview) ~= preview.new or #preview.comments > 0
end

---@param preview code_preview.Preview
function M.discard(preview)
  local _, failure, code = uv.fs_unlink(file_of(preview))
  if failure and code ~= "ENOENT" and code ~= "ENOTDIR" then
    notices.warn("cannot remove a kept correction: " .. failure)
  end
end

---@param preview code_preview.Preview
---@return boolean safe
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
  }
  local ok, failure = pcall(write, file_of(preview), vim.json.encode(kept))
  if not ok then
    notices.warn("cannot keep your corrections on disk: " .. tostring(failure))
  end
  return ok
end

---Take up the corrections that another Neovim made to this preview.
---@param preview code_preview.Preview
function M.resume(preview)
  local kept = read(file_of(preview))
  if kept then
    preview.text, preview.comments = kept.text, kept.comments
  end
end

---Newest first. Those past their time are removed.
---@return code_preview.Kept[]
function M.kept()
  local all = {}
  local entries = uv.fs_scandir(folder())
  for name in entries and uv.fs_scandir_next or next, entries or {} do
    local path = folder() .. "/" .. name
    local kept = vim.endswith(name, ".json") and read(path)
    if kept and os.time() - kept.time > KEPT_SECONDS then
      assert(uv.fs_unlink(path))
    elseif kept then
      table.insert(all, kept)
    end
  end
  table.sort(all, function(a, b)
    return a.time > b.time
  end)
  return all
end

---A listed scratch buffer with the text, and the comments after it.
---@param kept { path: string, text: string, comments: code_preview.Comment[] }
---@return integer
function M.to_buffer(kept)
  local lines = hunks.split(kept.text)
  for _, comment in ipairs(kept.comments) do
    local note = ("Comment on line %d: %s"):format(comment.line, comment.text)
    vim.list_extend(lines, hunks.split("\n" .. note))
  end
  local buf = vim.api.nvim_create_buf(true, true)
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  local file = notices.printable(vim.fs.basename(kept.path))
  vim.api.nvim_buf_set_name(buf, ("recovered://%d/%s"):format(buf, file))
  vim.bo[buf].syntax = vim.filetype.match({ buf = buf, filename = kept.path }) or ""
  return buf
end

return M
