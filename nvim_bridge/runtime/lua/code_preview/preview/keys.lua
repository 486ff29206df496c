-- The keys of a preview's buffers. Each has a <Plug> form, and none is global.
local config = require("code_preview.config")

local M = {}

local TAKE_LINES = { drop = true, comment = true }

---@param name string
local function press(name)
  local request = { count = vim.v.count1 }
  if vim.fn.mode():find("^[vV\22]") then
    local from, to = vim.fn.line("v"), vim.fn.line(".")
    request.range = { math.min(from, to), math.max(from, to) }
    vim.cmd("normal! \27")
  end
  require("code_preview.preview.actions").run(name, request)
end

---@param buf integer
function M.map(buf)
  for _, option in ipairs(config.schema) do
    local name = option.name:match("^keys%.(.*)")
    if name then
      local modes = TAKE_LINES[name] and { "n", "x" } or "n"
      local plug = ("<Plug>(code-preview-%s)"):format(name:gsub("_", "-"))
      vim.keymap.set(modes, plug, function()
        press(name)
      end, { buffer = buf, desc = option.about })
      local key = config.get(option.name)
      if key then
        vim.keymap.set(modes, key, plug, { buffer = buf, nowait = true, desc = option.about })
      end
    end
  end
end

return M
