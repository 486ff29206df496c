-- Calls one method of the control socket, for an act whose outcome the user must learn.
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

local GONE = "the daemon is not running"

---@param id integer
---@param method string
---@param params table
---@return string
local function request(id, method, params)
  return vim.json.encode({ jsonrpc = "2.0", id = id, method = method, params = params }) .. "\n"
end

---@param method string
---@param params table
---@param done fun(result: table?, problem: string?) It is called once, and never at once.
function M.call(method, params, done)
  done = vim.schedule_wrap(done)
  local ok, daemon = pcall(function()
    return vim.json.decode(vim.fn.readfile(state.roster.record)[1])
  end)
  if not ok or daemon.address == "" then
    done(nil, GONE)
    return
  end
  local pipe = assert(uv.new_pipe(false))
  local received = ""
  ---@param data? string
  local function take(_, data)
    received = received .. (data or "")
    -- The reply to the greeting comes first, unless that is refused.
    local last = received:match("^[^\n]*\n([^\n]*)\n") or (not data and received:match("[^\n]+"))
    if last or not data then
      pipe:close()
      local reply = last and vim.json.decode(last) or {}
      local result = reply.id == 2 and reply.result or nil
      done(result, not result and (reply.error and reply.error.message or GONE) or nil)
    end
  end
  pipe:connect(daemon.address, function(failure)
    if failure then
      return take()
    end
    pipe:write(request(1, "hello", { token = daemon.token }) .. request(2, method, params))
    pipe:read_start(take)
  end)
end

return M
