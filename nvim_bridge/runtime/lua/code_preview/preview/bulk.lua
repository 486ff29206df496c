-- What can be done to the queue as a whole.
local buffers = require("code_preview.preview.buffers")
local decide = require("code_preview.preview.decide")
local hunks = require("code_preview.preview.hunks")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local requests = require("code_preview.requests")
local scheduler = require("code_preview.screen.scheduler")
local state = require("code_preview.state")

local M = {}

---@return code_preview.Preview[]?
local function pending()
  local all = lookup.pending()
  if not all[1] then
    return notices.say(state.channel and "no preview is pending" or "the daemon is not running")
  end
  return all
end

---@param preview code_preview.Preview
---@return string
local function label(preview)
  local added, removed = hunks.totals(buffers.hunks(preview))
  return notices.printable(
    ("%s  +%d -%d  %s"):format(preview.display_path, added, removed, preview.owner)
  )
end

---@param preview? code_preview.Preview
function M.go_to(preview)
  if preview and preview.ending then
    notices.warn("that preview is no longer pending")
  elseif preview then
    -- They are reviewing again, so the others follow as each is decided.
    for _, other in ipairs(state.previews) do
      other.parked = false
    end
    state.asked_for = preview
    state.typed_in = vim.fn.mode() == "t" and vim.api.nvim_get_current_win() or state.typed_in
    scheduler.wake()
  end
end

---With nothing pending, it goes to the review of what is unread.
function M.go_to_oldest()
  local has_review = state.review or (state.changesets and state.changesets.unread > 0)
  if requests.pending()[1] and not lookup.pending()[1] then
    requests.open(requests.pending()[1].id)
  elseif has_review and not lookup.pending()[1] then
    require("code_preview.review").open("")
  else
    M.go_to((pending() or {})[1])
  end
end

---In a review, its changeset takes the place of the queue.
---@return code_preview.Whole?
local function whole_under_cursor()
  local review = state.review
  local diff = lookup.under_cursor()
  local is_in_panel = review and review.panel_buf == vim.api.nvim_get_current_buf()
  return (is_in_panel or (diff and diff.is_written)) and require("code_preview.review").whole or nil
end

function M.pick()
  local whole = whole_under_cursor()
  if whole then
    return whole.list()
  end
  local asked = requests.pending()
  local all = asked[1] and lookup.pending() or pending()
  if not all then
    return
  end
  ---@param item any A preview, or a request.
  ---@return string
  local function format(item)
    return item.acts and requests.label(item) or label(item)
  end
  local options =
    { prompt = asked[1] and "Queue" or "Previews", kind = "code_preview", format_item = format }
  ---@type any[]
  local items = vim.list_extend(all, asked)
  vim.ui.select(items, options, function(item)
    if not (item and item.acts) then
      M.go_to(item)
    elseif not requests.open(item.id) then
      notices.warn("that request is no longer pending")
    end
  end)
end

---@param reason? string
function M.reject_all(reason)
  local whole = whole_under_cursor()
  if whole then
    whole.reject_all(reason)
    return
  end
  for _, preview in ipairs(pending() or {}) do
    decide.reject(preview, reason)
  end
end

---It accepts those that it listed, and none that arrives while it asks.
function M.accept_all()
  local whole = whole_under_cursor()
  if whole then
    return whole.accept_all()
  end
  local all = pending()
  if not all then
    return
  end
  local lines = {}
  for _, preview in ipairs(all) do
    lines[#lines + 1] = not preview.opened and "  " .. label(preview) or nil
  end
  table.insert(lines, 1, lines[1] and "Not yet shown:" or "Each has been shown.")
  table.insert(lines, ("Accept %s?"):format(#all == 1 and "it" or "all " .. #all))
  if vim.fn.confirm(table.concat(lines, "\n"), "&Yes\n&No", 2) == 1 then
    for _, preview in ipairs(all) do
      decide.accept(preview)
    end
  end
end

return M
