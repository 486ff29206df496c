-- Shows what the daemon says became of a preview, and settles its corrections accordingly.
--
-- An accept is followed by further endings, up to "written" or another last one. Until then the
-- preview is remembered in `state.awaited`, and its corrections stay on disk.
local buffers = require("code_preview.preview.buffers")
local corrections = require("code_preview.preview.corrections")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")

local M = {}

local MOST_AWAITED = 100

---Whether a decision has taken the person's work where it was meant to go.
---@param preview code_preview.Preview
---@return boolean
local function is_delivered(preview)
  local text = buffers.text(preview)
  if preview.sent ~= text then
    return false
  elseif preview.applied then
    return not preview.latest or preview.latest.kind == "written"
  end
  return preview.ending == "rejected" and (text == preview.new or text == preview.old)
end

---Discard the corrections of a closed preview if they have arrived, and otherwise keep them.
---@param preview code_preview.Preview
---@return boolean are_stranded They are kept, and nothing is about to write them.
local function keep_or_discard(preview)
  preview.settled = true
  if not corrections.exist(preview) or is_delivered(preview) then
    corrections.discard(preview)
    return false
  end
  local latest = corrections.are_accepted(preview) and preview.latest
  local is_applied = latest and (not latest.last or latest.kind == "written_otherwise")
  return corrections.save(preview) and not is_applied and preview.ending ~= "moved"
end

---@param preview code_preview.Preview It has just closed.
function M.settle(preview)
  if keep_or_discard(preview) then
    notices.warn(preview.display_path .. ": corrections not applied; :CodePreview recover has them")
  end
end

---Whether the person has also decided a later file of this edit, as with accept-all.
---@param preview code_preview.Preview
---@return boolean
local function has_decision_behind(preview)
  local is_behind = false
  for _, other in ipairs(state.previews) do
    if is_behind and other.patch == preview.patch and other.sent then
      return true
    end
    is_behind = is_behind or other == preview
  end
  return false
end

---Whether the person must be told. What they have just done here themselves needs no message.
---@param preview code_preview.Preview
---@param ending code_preview.ShownEnding
---@return boolean
local function is_news(preview, ending)
  if ending.warning then
    return true
  elseif ending.kind == "waiting" then
    return not has_decision_behind(preview)
  elseif preview.latest and preview.latest.kind == "waiting" then
    -- One message is enough to take the place of the last that said "waits".
    return state.said_to_wait == preview.id
  elseif preview.latest then
    return preview.latest.warning
  end
  return preview.opened == true and not preview.sent
end

---@param preview code_preview.Preview
---@param ending code_preview.ShownEnding
local function show(preview, ending)
  local must_tell = is_news(preview, ending)
  preview.latest = ending
  -- An edit that was denied or not written may still be written, if the model proposes it again.
  local may_recover = ending.warning and vim.tbl_count(state.awaited) < MOST_AWAITED
  state.awaited[preview.id] = (may_recover or not ending.last) and preview or nil
  if preview.settled and ending.last and keep_or_discard(preview) then
    -- Only the latest message stays on screen, so one must say both.
    notices.warn(ending.text .. "; :CodePreview recover has your text")
  elseif must_tell then
    state.said_to_wait = ending.kind == "waiting" and preview.id or state.said_to_wait
    notices.say(ending.text, ending.warning and vim.log.levels.WARN or nil)
  end
end

---@param ending code_preview.ShownEnding
function M.hear(ending)
  local preview = state.awaited[ending.id]
  for _, other in ipairs(state.previews) do
    preview = other.id == ending.id and other or preview
  end
  if preview then
    show(preview, ending)
  elseif ending.warning then
    notices.warn(ending.text)
  end
end

---Whether the person would have to be told if the daemon died before this preview's last ending.
---@param preview code_preview.Preview
---@return boolean
local function is_at_stake(preview)
  local latest = assert(preview.latest)
  return latest.kind == "waiting" or (not latest.last and corrections.are_accepted(preview))
end

---@return boolean
function M.any_at_stake()
  return vim.tbl_filter(is_at_stake, state.awaited)[1] ~= nil
end

---The daemon has gone, which is the one ending that it cannot word itself.
function M.lose_all()
  local lost = vim.tbl_filter(function(preview)
    return not preview.ending
  end, state.previews)
  vim.list_extend(lost, vim.tbl_filter(is_at_stake, state.awaited))
  for _, preview in ipairs(lost) do
    local has_left = preview.latest and preview.latest.kind == "accepted"
    local words = has_left and " was accepted, but the daemon ended before it saw the write"
      or " was lost with the daemon"
    local text = preview.display_path .. words
    show(preview, { id = preview.id, kind = "lost", text = text, warning = true, last = true })
  end
  state.awaited = {}
end

return M
