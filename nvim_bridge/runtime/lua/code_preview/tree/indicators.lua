-- Draws the changes over a file tree's buffer. The tree's own nodes are left alone, so a file
-- that is yet to be created can be seen but not opened, renamed or deleted.
local config = require("code_preview.config")
local highlights = require("code_preview.view.highlights")
local notices = require("code_preview.screen.notices")
local reveal = require("code_preview.tree.reveal")
local state = require("code_preview.state")

local M = {}

local namespace = vim.api.nvim_create_namespace("code_preview.tree")

local GROUPS = {
  modified = "CodePreviewTreeModified",
  created = "CodePreviewTreeCreated",
  deleted = "CodePreviewTreeDeleted",
  bash_modified = "CodePreviewTreeBashModified",
  bash_created = "CodePreviewTreeBashCreated",
}

---@param status code_preview.Status
---@param name? string
---@return string[][]
local function label(status, name)
  local symbol = config.get("tree.symbols." .. status)
  return { { notices.printable(name and name .. " " .. symbol or " " .. symbol), GROUPS[status] } }
end

---@param buf integer
---@param line integer
---@param path string The row's own.
---@param status code_preview.Status
local function add_indicator(buf, line, path, status)
  local text = vim.api.nvim_buf_get_lines(buf, line - 1, line, true)[1]
  -- A tree pads its rows to the window's width, and cuts long names short.
  local _, last = text:find(vim.fs.basename(path), 1, true)
  vim.api.nvim_buf_set_extmark(buf, namespace, line - 1, last or 0, {
    virt_text = label(status),
    virt_text_pos = last and "overlay" or "right_align",
    hl_mode = "combine",
  })
end

---Draw a row for a file that is yet to be created, under its folder.
---@param buf integer
---@param line integer
---@param folder string
---@param path string
local function add_future_row(buf, line, folder, path)
  local text = vim.api.nvim_buf_get_lines(buf, line - 1, line, true)[1]
  -- The root's row holds a whole path, so the name's column is no guide there.
  local indent = vim.api.nvim_strwidth(text:match("^[^%w./~_]*"))
  local name = (" "):rep(indent + 2) .. path:sub(#folder + 2)
  vim.api.nvim_buf_set_extmark(buf, namespace, line - 1, 0, {
    virt_lines = { label(state.changes[path], name) },
  })
end

---@param buf integer
---@param rows table<string, integer> The line of each file path that the tree shows.
function M.draw(buf, rows)
  highlights.define()
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local statuses = {}
  for _, path in ipairs(vim.fn.sort(vim.tbl_keys(state.changes))) do
    local row = path
    while not rows[row] and vim.fs.dirname(row) ~= row do
      row = vim.fs.dirname(row)
    end
    if rows[row] and row ~= path and row == reveal.nearest_existing(path) then
      add_future_row(buf, rows[row], row, path)
    elseif rows[row] and statuses[row] ~= "deleted" then
      -- A closed folder stands for what is in it.
      statuses[row] = state.changes[path]
    end
  end
  for row, status in pairs(statuses) do
    add_indicator(buf, rows[row], row, status)
  end
end

return M
