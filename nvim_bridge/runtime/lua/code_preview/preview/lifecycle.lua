-- A preview's first showing and its end, with the events for both.
local buffers = require("code_preview.preview.buffers")
local corrections = require("code_preview.preview.corrections")
local endings = require("code_preview.preview.endings")
local keys = require("code_preview.preview.keys")
local kinds = require("code_preview.preview.kinds")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local view = require("code_preview.view")

local M = {}

local SAVE_MILLISECONDS = 300
-- The diff follows each key up to this size, and a pause in typing above it.
local LIVE_BYTES, PAUSE_MILLISECONDS = 200000, 200

---@param name string
---@param preview code_preview.Diff
function M.fire(name, preview)
  notices.attempt(vim.api.nvim_exec_autocmds, "User", {
    pattern = name,
    modeline = false,
    data = {
      id = preview.id,
      path = preview.path,
      status = preview.status,
      agent = preview.agent,
      owner = preview.owner,
      buf = not preview.ending and preview.buf or nil,
      ending = preview.ending,
      turn = preview.turn,
    },
  })
end

---Redraw and store the corrections, both a moment later, so this is safe under textlock.
---@param preview code_preview.Diff
function M.changed(preview)
  timers.start("draw", #preview.text > LIVE_BYTES and PAUSE_MILLISECONDS or 0, function()
    if state.view and state.view.preview == preview then
      view.draw(state.view)
    end
  end)
  timers.start("save", SAVE_MILLISECONDS, function()
    if not preview.ending then
      kinds.of(preview).store(preview)
    end
  end)
end

---@param preview code_preview.Diff
function M.load(preview)
  buffers.load(preview, function()
    -- A proposal never counts as modified, so that nothing saves it by itself (consent.lua).
    vim.bo[preview.buf].modified = false
    M.changed(preview)
  end)
  keys.map(preview.buf, unpack(kinds.of(preview).keys))
end

---Put the daemon's merge in place of the text that was sent. If the person has typed since, their
---text stays, and their next accept is merged afresh.
---@param preview code_preview.Preview It has no windows.
local function take_merge(preview)
  local merged = assert(preview.merged)
  preview.merged = nil
  if buffers.text(preview) == merged.of then
    buffers.wipe(preview.buf)
    preview.buf = nil
    corrections.restore(preview, merged.result, merged.result.shown)
    corrections.save(preview)
  end
end

---@param preview code_preview.Preview
---@param focus boolean
function M.show(preview, focus)
  if preview.merged and not state.view then
    take_merge(preview)
  end
  if not preview.buf then
    if not preview.opened then
      corrections.resume(preview)
    end
    M.load(preview)
  end
  local current = state.view or view.open(preview, focus)
  if preview.old_buf then
    keys.map(preview.old_buf, "keys")
  end
  if focus then
    view.enter(current)
  end
  if not preview.opened then
    preview.opened = true
    M.fire("CodePreviewOpened", preview)
  end
end

---@param preview code_preview.Preview
---@return boolean
function M.is_deciding(preview)
  return preview.sent ~= nil and not preview.ending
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
      endings.settle(preview)
      buffers.wipe(preview.buf)
    end
    if preview.opened then
      M.fire("CodePreviewClosed", preview)
    end
    corrections.prune_if_due()
  end
end

---Store the corrections of every preview that was shown, as Neovim is about to exit.
function M.store_corrections()
  for _, preview in ipairs(state.previews) do
    if preview.opened and preview.ending then
      endings.settle(preview)
    elseif preview.opened then
      corrections.save(preview)
    end
  end
end

return M
