-- The kind of file for which an agent waits. See kinds.lua.
local buffers = require("code_preview.preview.buffers")
local decide = require("code_preview.preview.decide")
local lookup = require("code_preview.preview.lookup")

local M = { is_awaited = true }

---@type code_preview.Words
M.words = {
  role = "proposed",
  reject = "Reject",
  all_dropped = "rejects",
  refused = "not accepted: ",
  endings = {},
  help = { write = "Accept, with your corrections", quit = "Reject" },
}

---@return string, integer
function M.hint()
  return ":w accept  :q reject", 2
end

---@param preview code_preview.Preview
---@return string?, integer
function M.place(preview)
  local queue = lookup.proposed()
  for place, other in ipairs(queue) do
    if other == preview and #queue > 1 then
      return ("%d/%d"):format(place, #queue), 5
    end
  end
  return nil, 0
end

---@param preview code_preview.Preview
---@param reason? string
---@param errors? table[]
function M.reject(preview, reason, errors)
  -- With the corrected text, the daemon gives comments the line numbers of the agent's own.
  decide.send(preview, "reject", {
    reason = reason,
    errors = errors,
    text = #preview.comments > 0 and buffers.text(preview) or nil,
    revision = preview.revision,
  })
end

M.close = M.reject

---@param preview code_preview.Preview
---@param force? boolean
function M.accept(preview, force)
  local text = buffers.text(preview)
  -- An untouched proposal is sent without its text, as the daemon has the very bytes.
  decide.send(preview, "accept", {
    force = force,
    text = text ~= preview.new and text or nil,
    revision = preview.revision,
  })
end

return M
