-- The window bar: what is proposed, by whom, what to beware of, and how to decide.
local buffers = require("code_preview.preview.buffers")
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local hunks = require("code_preview.preview.hunks")
local kinds = require("code_preview.preview.kinds")
local language_servers = require("code_preview.language_servers")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")
local pinned = require("code_preview.view.pinned")
local placement = require("code_preview.view.placement")
local warnings = require("code_preview.view.warnings")

local M = {}

---@class (exact) code_preview.BarItem
---@field text string
---@field group string
---@field rank integer In a narrow window the lowest ranks go first.
---@field right? boolean

local KEPT = 9
-- Warnings go under the proposal rather than push out an item of this rank or higher.
local BEFORE_WARNINGS = 5
local LEAST_PATH_COLUMNS = 16

---@param text string
---@param group string
---@param rank integer
---@param right? boolean
---@return code_preview.BarItem
local function item(text, group, rank, right)
  return { text = text, group = "CodePreview" .. group, rank = rank, right = right }
end

---@param preview code_preview.Diff
---@return code_preview.BarItem[]
local function identity(preview)
  local added, removed = hunks.totals(preview.hunks or buffers.hunks(preview))
  local items = { item(" " .. notices.printable(preview.display_path), "Path", KEPT) }
  if preview.status == "created" then
    table.insert(items, item(" (new file)", "Bar", 3))
  elseif preview.status == "deleted" and preview.text == "" then
    table.insert(items, item(" (deleted)", "Removed", KEPT))
  end
  table.insert(items, item("  " .. notices.printable(preview.short_owner), "Agent", 6))
  table.insert(
    items,
    item(notices.printable(preview.owner:sub(#preview.short_owner + 1)), "Agent", 1)
  )
  table.insert(items, item("  +" .. added, "Added", 4))
  table.insert(items, item(" -" .. removed, "Removed", 4))
  local summary, group = language_servers.summary(preview)
  items[#items + 1] = summary and { text = "  " .. summary, group = group, rank = 8 }
  local place, rank = kinds.of(preview).place(preview)
  items[#items + 1] = place and item("  " .. place, "Bar", rank)
  if preview.is_written and lookup.pending()[1] then
    table.insert(items, item("  an agent waits", "Warning", 8))
  end
  return items
end

---@param view code_preview.View
---@return code_preview.BarItem[]
local function hints(view)
  local here = vim.api.nvim_get_current_win()
  local ending = view.preview.ending
  local kind = kinds.of(view.preview)
  if view.preview.sent and ending then
    return { item(("  %s "):format(kind.words.endings[ending] or ending), "Agent", KEPT, true) }
  elseif view.preview.guarded_until then
    return {}
  elseif here ~= view.win and here ~= view.old_win and not view.own_tab then
    local key = vim.b.code_preview_session and config.get("agent.review_key")
    return { item(("  %s to decide "):format(key or ":CodePreview"), "Hint", 7, true) }
  end
  local help = config.get("keys.help")
  local keys, rank = kind.hint()
  return {
    item(("  %s "):format(keys), "Hint", rank, true),
    help and item((" %s keys "):format(help), "Hint", 1, true) or nil,
  }
end

---@param items code_preview.BarItem[]
---@return integer
local function columns(items)
  local total = 0
  for _, each in ipairs(items) do
    total = total + vim.api.nvim_strwidth(each.text)
  end
  return total
end

---@param items code_preview.BarItem[] The first is the title.
---@param width integer
---@return code_preview.BarItem[]
local function fit(items, width)
  local title = items[1]
  for rank = 1, KEPT - 1 do
    -- The title gives up its folders before the way to decide is dropped.
    if rank == 2 and columns(items) > width then
      title.text = " " .. vim.fn.pathshorten(title.text:sub(2))
    end
    if columns(items) > width then
      items = vim.tbl_filter(function(each)
        return each.rank > rank
      end, items)
    end
  end
  local room = math.max(width - columns(items) + columns({ title }), LEAST_PATH_COLUMNS)
  if columns({ title }) > room then
    local dropped = columns({ title }) - room + 2
    title.text = " …" .. vim.fn.matchstr(title.text, ("\\%%>%dv.*"):format(dropped))
  end
  return items
end

---@param view code_preview.View
---@param win integer
---@param items code_preview.BarItem[]
local function set(view, win, items)
  local left, right = {}, {}
  for _, each in ipairs(fit(items, vim.api.nvim_win_get_width(win))) do
    -- Doubling each % keeps an agent's text from being taken as statusline items.
    table.insert(
      each.right and right or left,
      ("%%#%s#%s"):format(each.group, each.text:gsub("%%", "%%%%"))
    )
  end
  local text = table.concat(left) .. "%#CodePreviewBar#%<%=" .. table.concat(right)
  pinned.set(view, win, { winbar = text })
end

---The columns that are left for warnings beside the items that matter most.
---@param items code_preview.BarItem[] The first is the title.
---@param width integer
---@return integer
local function room_beside(items, width)
  local others = vim.tbl_filter(function(each)
    return each.rank >= BEFORE_WARNINGS
  end, vim.list_slice(items, 2))
  local title = vim.api.nvim_strwidth(vim.fn.pathshorten(items[1].text:sub(2))) + 1
  return width - columns(others) - title
end

---The warnings as one item. If they do not all fit, it points to `view.overflow`, which has them.
---@param view code_preview.View
---@param win integer
---@param room integer
---@return code_preview.BarItem?
local function warning_item(view, win, room)
  local all = warnings.of(view.preview)
  local text = "  ⚠ " .. table.concat(all, "; ")
  local is_covered = all[1] ~= nil and placement.is_bar_covered(win)
  view.warning_bar = all[1] and { win = win, is_covered = is_covered }
  view.overflow = all[1] and (is_covered or vim.api.nvim_strwidth(text) > room) and all or nil
  return all[1] and item(view.overflow and "  ⚠ see below" or text, "Warning", KEPT)
end

---Whether a float has come to lie over the bar's warnings, or has gone. No event tells of that.
---@param view code_preview.View
---@return boolean
function M.is_outdated(view)
  local drawn = view.warning_bar
  return drawn ~= nil
    and vim.api.nvim_win_is_valid(drawn.win)
    and placement.is_bar_covered(drawn.win) ~= drawn.is_covered
end

---@param view code_preview.View
function M.draw(view)
  local items = vim.list_extend(identity(view.preview), hints(view))
  local old_win = view.old_win
  if old_win and editor.shows(old_win, view.preview.old_buf) then
    local warning = warning_item(view, old_win, vim.api.nvim_win_get_width(old_win))
    set(view, old_win, { warning or item(" original", "Bar", KEPT) })
  else
    items[#items + 1] =
      warning_item(view, view.win, room_beside(items, vim.api.nvim_win_get_width(view.win)))
  end
  set(view, view.win, items)
end

return M
