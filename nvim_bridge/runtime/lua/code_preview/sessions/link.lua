-- A viewer's connection to the daemon. protocol/viewer.py has the frames.
local uv = require("code_preview.compat").uv

local M = {}

local HEAD_BYTES = 5

---@class (exact) code_preview.Link
---@field pipe? uv.uv_pipe_t
---@field unsent string[] Frames from before it was open.
---@field received string
---@field is_closed? boolean
---@field is_reading? boolean
---@field arrived fun() Called when there may be a frame, or the connection has ended.

---@param text string
---@return string
local function hex(text)
  return (text:gsub(".", function(byte)
    return ("%02x"):format(byte:byte())
  end))
end

---@param arrived fun()
---@return code_preview.Link
function M.new(arrived)
  return { unsent = {}, received = "", arrived = vim.schedule_wrap(arrived) }
end

---@param link code_preview.Link
function M.close(link)
  if link.pipe and not link.is_closed then
    link.pipe:close()
  end
  link.is_closed = true
end

---@param link code_preview.Link
---@param record string The path of daemon.json.
---@param session string
---@return string? failure
function M.open(link, record, session)
  if link.is_closed then
    return nil
  end
  local ok, daemon = pcall(function()
    return vim.json.decode(vim.fn.readfile(record)[1])
  end)
  if not ok then
    return "Cannot find the daemon: " .. tostring(daemon)
  end
  local pipe = assert(uv.new_pipe(false))
  link.pipe = pipe
  pipe:connect(daemon.address, function(failure)
    if failure then
      M.close(link)
    end
    link.arrived()
  end)
  local header = ("viewer-1 %s %s %s\n"):format(daemon.token, hex(session), hex(vim.v.servername))
  pipe:write(header .. table.concat(link.unsent))
end

---@param link code_preview.Link
---@param kind string
---@param payload string
function M.send(link, kind, payload)
  local length = {}
  for place = 1, 4 do
    length[place] = math.floor(#payload / 256 ^ (4 - place)) % 256
  end
  local frame = kind .. string.char(unpack(length)) .. payload
  if not link.pipe then
    table.insert(link.unsent, frame)
  elseif not link.is_closed then
    link.pipe:write(frame)
  end
end

---Read once. While nobody asks for more, the daemon sees a slow viewer and keeps nothing for it.
---@param link code_preview.Link
local function read_more(link)
  local pipe = link.pipe
  if not pipe or link.is_closed or link.is_reading then
    return
  end
  link.is_reading = true
  pipe:read_start(function(_, data)
    pipe:read_stop()
    link.is_reading = false
    link.received = link.received .. (data or "")
    if not data then
      M.close(link)
    end
    link.arrived()
  end)
end

---Offer each whole frame. One for which `take` returns false is offered again at the next call.
---@param link code_preview.Link
---@param take fun(kind: string, payload: string): boolean
---@return boolean took_all
function M.receive(link, take)
  while #link.received >= HEAD_BYTES do
    local data = link.received
    local length = 0
    for place = 2, HEAD_BYTES do
      length = length * 256 + data:byte(place)
    end
    if #data < HEAD_BYTES + length then
      break
    elseif not take(data:sub(1, 1), data:sub(HEAD_BYTES + 1, HEAD_BYTES + length)) then
      return false
    end
    link.received = link.received:sub(HEAD_BYTES + length + 1)
  end
  read_more(link)
  return true
end

return M
