-- The panel's buffer. rows.lua says what is in it; only the lines that have changed are drawn again.
local config = require("code_preview.config")
local help = require("code_preview.view.help")
local keys = require("code_preview.preview.keys")
local rows_of = require("code_preview.review.rows")
local state = require("code_preview.state")

local M = {}

local namespace = vim.api.nvim_create_namespace("code_preview.panel")
local current_namespace = vim.api.nvim_create_namespace("code_preview.panel.current")

---@param review code_preview.Review
local function open_help(review)
  local lines =
    { " <CR>    Open the file, turn or scope, or unfold the files ", " q       Close the review" }
  vim.list_extend(lines, help.keys({ "review.keys" }, { ["review.keys.stage_hunk"] = false }))
  vim.list_extend(lines, { "", " ● unread   ✓ read or kept   ± partly undone   ↶ undone " })
  help.open(review, lines)
end

---@param review code_preview.Review
---@return integer buf
function M.create(review)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].bufhidden = "wipe"
  vim.bo[buf].modeline = false
  vim.bo[buf].undolevels = -1
  vim.api.nvim_buf_set_name(buf, ("code-preview-review://%d/Review"):format(buf))
  review.drawn = { rows = {} }
  keys.map(buf, "review.keys")
  for key, action in pairs({ ["<CR>"] = "choose", ["<2-LeftMouse>"] = "choose", q = "close" }) do
    vim.keymap.set("n", key, function()
      require("code_preview.review.actions").run(action, {})
    end, { buffer = buf, nowait = true, desc = "Review: " .. action })
  end
  if config.get("keys.help") then
    vim.keymap.set("n", config.get("keys.help"), function()
      open_help(review)
    end, { buffer = buf, nowait = true, desc = "List these keys" })
  end
  return buf
end

---The row under the cursor, or an empty one if the cursor is not in the panel.
---@param review code_preview.Review
---@return code_preview.Row
function M.row_here(review)
  local is_here = vim.api.nvim_get_current_buf() == review.panel_buf
  return is_here and review.drawn.rows[vim.fn.line(".")] or { chunks = {} }
end

---The files that the panel shows, from the top.
---@param review code_preview.Review
---@return code_preview.ListedFile[]
function M.files_in_order(review)
  local plain, folded = rows_of.split(review.listing)
  return vim.list_extend(plain, review.unfolded.files and folded or {})
end

---@param buf integer
---@param first integer From 0.
---@param stop integer The end of the lines to replace, as nvim_buf_set_lines takes it.
---@param rows code_preview.Row[]
local function replace(buf, first, stop, rows)
  local lines = vim.tbl_map(function(row)
    return table.concat(vim.tbl_map(function(chunk)
      return chunk[1]
    end, row.chunks))
  end, rows)
  vim.api.nvim_buf_clear_namespace(buf, namespace, first, stop)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, stop, true, lines)
  vim.bo[buf].modifiable = false
  for index, row in ipairs(rows) do
    local column = 0
    for _, chunk in ipairs(row.chunks) do
      local mark = { end_col = column + #chunk[1], hl_group = chunk[2] or nil }
      vim.api.nvim_buf_set_extmark(buf, namespace, first + index - 1, column, mark)
      column = mark.end_col
    end
  end
end

---@param review code_preview.Review
---@param rows code_preview.Row[]
local function draw_rows(review, rows)
  local before = review.drawn.rows
  local view = vim.api.nvim_win_call(review.panel_win, vim.fn.winsaveview)
  if #before ~= #rows then
    replace(review.panel_buf, 0, -1, rows)
  else
    for line, row in ipairs(rows) do
      if not vim.deep_equal(row, before[line]) then
        replace(review.panel_buf, line - 1, line, { row })
      end
    end
  end
  -- The cursor stays on its file or turn, so that a key meant for that one finds it there.
  local here = before[view.lnum] or {}
  local distance = math.huge
  for line, row in ipairs((here.name or here.scope) and rows or {}) do
    if
      row.name == here.name
      and row.scope == here.scope
      and math.abs(line - view.lnum) < math.abs(distance)
    then
      distance = line - view.lnum
    end
  end
  view.lnum = view.lnum + (distance < math.huge and distance or 0)
  vim.api.nvim_win_call(review.panel_win, function()
    vim.fn.winrestview(view)
  end)
end

---Put the panel's cursor on the latest turn.
---@param review code_preview.Review
function M.point_at_turns(review)
  for line, row in ipairs(review.drawn.rows) do
    if row.turn then
      vim.api.nvim_win_set_cursor(review.panel_win, { line, 0 })
      return
    end
  end
end

---@param review code_preview.Review
---@param name? string
---@param follows boolean The panel's cursor goes there too.
local function mark_current(review, name, follows)
  vim.api.nvim_buf_clear_namespace(review.panel_buf, current_namespace, 0, -1)
  for line, row in ipairs(name and review.drawn.rows or {}) do
    if row.name == name then
      local mark = { line_hl_group = "CodePreviewCurrentFile" }
      vim.api.nvim_buf_set_extmark(review.panel_buf, current_namespace, line - 1, 0, mark)
      if follows then
        vim.api.nvim_win_set_cursor(review.panel_win, { line, 0 })
      end
      return
    end
  end
end

---@param review code_preview.Review
function M.draw(review)
  local drawn = review.drawn
  local width = vim.api.nvim_win_get_width(review.panel_win)
  local name = review.file and review.file.name
  local looks = vim.inspect({ width, review.unfolded, review.problem })
  local is_outdated = drawn.listing ~= review.listing
    or drawn.changesets ~= state.changesets
    or drawn.looks ~= looks
  local rows = is_outdated and rows_of.of(review, width) or drawn.rows
  if is_outdated then
    draw_rows(review, rows)
  end
  review.drawn = {
    rows = rows,
    listing = review.listing,
    changesets = state.changesets,
    looks = looks,
    name = name,
  }
  if is_outdated or drawn.name ~= name then
    mark_current(review, name, drawn.name ~= name)
  end
end

return M
