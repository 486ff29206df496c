-- The kind of file for which an agent waits. See kinds.lua.
local buffers = require("code_preview.preview.buffers")
local corrections = require("code_preview.preview.corrections")
local decide = require("code_preview.preview.decide")
local lookup = require("code_preview.preview.lookup")

local M = { keys = { "keys" }, store = corrections.save }

---@type code_preview.Words
M.words = {
  role = "proposed",
  reject = "Reject",
  all_dropped = "rejects",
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
  local queue = lookup.pending()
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

---@param preview code_preview.Preview
---@param fields table Those of an Accept of protocol/preview.py that the caller chooses.
local function accept(preview, fields)
  local text = buffers.text(preview)
  -- An untouched proposal is sent without its text, as the daemon has the very bytes.
  fields.text = text ~= preview.new and text or nil
  fields.revision = preview.revision
  fields.unseen = not preview.opened
  decide.send(preview, "accept", fields)
end

---@param preview code_preview.Preview
---@param force? boolean
function M.accept(preview, force)
  accept(preview, { force = force })
end

---Other previews that the person has corrected or commented on go on waiting.
---@param preview code_preview.Preview
---@param force? boolean
function M.accept_rest(preview, force)
  local spared = {}
  for _, other in ipairs(lookup.pending()) do
    local is_worked_on = other.comments[1] or buffers.text(other) ~= other.new
    spared[#spared + 1] = is_worked_on and other.id or nil
  end
  accept(preview, { force = force, rest = true, spared = spared })
end

return M
