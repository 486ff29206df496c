-- Named one-shot timers. Starting one that is running moves it.
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

---@return number milliseconds
function M.now()
  return uv.hrtime() / 1e6
end

---@param name string
---@param milliseconds number
---@param callback function
function M.start(name, milliseconds, callback)
  state.timers[name] = state.timers[name] or assert(uv.new_timer())
  -- The loop's clock stands still during a slow redraw, and the timer would be early.
  uv.update_time()
  state.timers[name]:start(math.ceil(milliseconds), 0, function()
    vim.schedule(callback)
  end)
end

return M
