-- A preview's first showing and its end, with the events for both. Only the queue calls these.
local buffers = require("code_preview.preview.buffers")
local corrections = require("code_preview.preview.corrections")
local decide = require("code_preview.preview.decide")
local keys = require("code_preview.preview.keys")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local view = require("code_preview.view")

local M = {}

local SAVE_MILLISECONDS = 300
-- The diff follows each key up to this size, and a pause in typing above it.
local LIVE_BYTES, PAUSE_MILLISECONDS = 200000, 200

local ENDINGS = {
  accepted = "accepted elsewhere",
  rejected = "rejected",
  withdrawn = "answered in the agent, or withdrawn",
  aborted = "dropped with no decision",
  left = "closed",
}

---@param name string
---@param preview code_preview.Preview
local function fire(name, preview)
  notices.attempt(vim.api.nvim_exec_autocmds, "User", {
    pattern = name,
    modeline = false,
    data = {
      id = preview.id,
      path = preview.path,
      status = preview.status,
      agent = preview.agent,
      buf = not preview.ending and preview.buf or nil,
      ending = preview.ending,
      turn = preview.turn and preview.turn.id,
    },
  })
end

---Redraw, and keep the corrections. Safe under textlock.
---@param preview code_preview.Preview
function M.changed(preview)
  timers.start("draw", #preview.text > LIVE_BYTES and PAUSE_MILLISECONDS or 0, function()
    if state.view and state.view.preview == preview then
      view.draw(state.view)
    end
  end)
  timers.start("save", SAVE_MILLISECONDS, function()
    if not preview.ending then
      corrections.save(preview)
    end
  end)
end

---@param preview code_preview.Preview
function M.load(preview)
  buffers.load(preview, function()
    -- See consent.lua.
    vim.bo[preview.buf].modified = false
    M.changed(preview)
  end)
  keys.map(preview.buf)
end

---@param preview code_preview.Preview
---@param focus boolean
function M.show(preview, focus)
  if not preview.buf then
    if not preview.opened then
      corrections.resume(preview)
    end
    M.load(preview)
  end
  local current = state.view or view.open(preview, focus)
  if preview.old_buf then
    keys.map(preview.old_buf)
  end
  if focus then
    view.enter(current)
  end
  if not preview.opened then
    preview.opened = true
    fire("CodePreviewOpened", preview)
  end
end

---@param preview code_preview.Preview
---@return boolean
function M.is_deciding(preview)
  return preview.sent ~= nil and not preview.ending
end

---@param preview code_preview.Preview
local function settle_corrections(preview)
  local text = buffers.text(preview)
  local delivered = preview.applied or (preview.ending == "rejected" and text == preview.new)
  if not corrections.exist(preview) or (delivered and preview.sent == text) then
    corrections.discard(preview)
  elseif not corrections.save(preview) then
    local buf = corrections.to_buffer(preview)
    notices.warn(("your corrections were not applied; they are in buffer %d"):format(buf))
  elseif preview.ending ~= "moved" then
    -- The second is the one that stays on the screen, and it must fit there.
    notices.say(("%s was %s"):format(preview.display_path, ENDINGS[preview.ending]))
    notices.warn("corrections not applied; :CodePreview recover has them")
  end
end

---Let go of the previews that have ended and have no windows.
function M.discard_ended()
  local gone, kept = {}, {}
  for _, preview in ipairs(state.previews) do
    local has_windows = state.view and state.view.preview == preview
    table.insert(preview.ending and not has_windows and gone or kept, preview)
  end
  state.previews = kept
  for _, preview in ipairs(gone) do
    if preview.buf or preview.opened then
      decide.pass_on_comments(preview)
      settle_corrections(preview)
      buffers.wipe(preview.buf)
    end
    if preview.opened then
      fire("CodePreviewClosed", preview)
    end
  end
end

return M
