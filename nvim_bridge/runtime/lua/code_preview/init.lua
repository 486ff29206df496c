-- What users' configuration calls. See :help code-preview.
local previews = require("code_preview.previews")
local state = require("code_preview.state")

local M = {}

---Text for a statusline. It is empty when nothing is pending, and holds no text from an agent.
---@return string
function M.status()
  local count = #previews.pending()
  return count > 0 and ("%d preview%s"):format(count, count > 1 and "s" or "") or ""
end

---Each file that an agent is touching, and how.
---@return table<string, code_preview.Status>
function M.changes()
  return vim.deepcopy(state.changes)
end

return M
