-- The window bar: what is proposed, by whom, what to beware of, and how to decide.
local buffers = require("code_preview.preview.buffers")
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local hunks = require("code_preview.preview.hunks")
local kinds = require("code_preview.preview.kinds")
local lookup = require("code_preview.preview.lookup")
local notices = require("code_preview.screen.notices")

local M = {}

---@class (exact) code_preview.BarItem
---@field text string
---@field group string
---@field rank integer In a narrow window the lowest ranks go first.
---@field right? boolean

local KEPT = 9
local LEAST_PATH_COLUMNS = 16

---@param preview code_preview.Preview
---@return string[]
function M.warnings(preview)
  local all = {}
  ---@param condition any
  ---@param text string
  local function add(condition, text)
    all[#all + 1] = condition and notices.printable(text) or nil
  end
  local open = editor.loaded_buffer(preview.path)
  local invisible = preview.invisible or 0
  add(preview.ending and not preview.sent, "no longer pending")
  add(preview.refusal, preview.refusal or "")
  add(invisible > 0, ("%d invisible character%s"):format(invisible, invisible > 1 and "s" or ""))
  add(open and vim.bo[open].modified, "you have unsaved changes to this file")
  for _, warning in ipairs(preview.warnings) do
    add(true, warning)
  end
  local all_dropped = "all dropped: :w " .. kinds.of(preview).words.all_dropped
  local is_void = preview.text == preview.old and preview.text ~= preview.new
  add(is_void and not preview.moves, all_dropped)
  add(preview.plain, "too large to highlight")
  return all
end

---@param text string
---@param group string
---@param rank integer
---@param right? boolean
---@return code_preview.BarItem
local function item(text, group, rank, right)
  return { text = text, group = "CodePreview" .. group, rank = rank, right = right }
end

---@param preview code_preview.Preview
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
  local kind = kinds.of(preview)
  local place, rank = kind.place(preview)
  items[#items + 1] = place and item("  " .. place, "Bar", rank)
  if not kind.is_awaited and lookup.proposed()[1] then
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
    return { item("  :CodePreview to decide ", "Hint", 7, true) }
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
    title.text = " …" .. vim.fn.strcharpart(title.text, vim.fn.strchars(title.text) - room + 2)
  end
  return items
end

---@param win integer
---@param items code_preview.BarItem[]
local function set(win, items)
  local left, right = {}, {}
  for _, each in ipairs(fit(items, vim.api.nvim_win_get_width(win))) do
    -- Doubling each % keeps an agent's text from being taken as statusline items.
    table.insert(
      each.right and right or left,
      ("%%#%s#%s"):format(each.group, each.text:gsub("%%", "%%%%"))
    )
  end
  local text = table.concat(left) .. "%#CodePreviewBar#%<%=" .. table.concat(right)
  if vim.wo[win].winbar ~= text then
    editor.set_local(win, { winbar = text })
  end
end

---The warnings as one item. Those that do not fit are counted, so none is lost without a sign.
---@param warnings string[]
---@param room integer
---@return code_preview.BarItem?
local function warning_item(warnings, room)
  local text = "  ⚠ " .. table.concat(warnings, "; ")
  if vim.api.nvim_strwidth(text) > room then
    local more = (#warnings > 1 and "… +%d " or "… "):format(#warnings - 1)
      .. ("(%s)"):format(config.get("keys.help") or "widen the window")
    text = vim.fn.strcharpart(text, 0, math.min(room - #more, #warnings[1] + 4)) .. more
  end
  return warnings[1] and item(text, "Warning", KEPT)
end

---@param view code_preview.View
function M.draw(view)
  local main, warnings, old_win = identity(view.preview), M.warnings(view.preview), view.old_win
  if not (old_win and vim.api.nvim_win_is_valid(old_win)) then
    local room = vim.api.nvim_win_get_width(view.win) - LEAST_PATH_COLUMNS
    main[#main + 1] = warning_item(warnings, room)
  elseif vim.api.nvim_win_get_buf(old_win) == view.preview.old_buf then
    local warning = warning_item(warnings, vim.api.nvim_win_get_width(old_win))
    set(old_win, { warning or item(" original", "Bar", KEPT) })
  end
  set(view.win, vim.list_extend(main, hints(view)))
end

return M
