-- Indicators and reveal for neo-tree, in the windows that it has open. It opens none.
local indicators = require("code_preview.tree.indicators")
local reveal = require("code_preview.tree.reveal")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local uv = require("code_preview.compat").uv

local M = {}

---neo-tree's state for each of its windows that lists files.
---@return table[]
local function trees()
  local manager = package.loaded["neo-tree.sources.manager"]
  local found = {}
  for _, win in ipairs(manager and vim.api.nvim_list_wins() or {}) do
    local about = vim.b[vim.api.nvim_win_get_buf(win)]
    if about.neo_tree_source == "filesystem" then
      local own_window = about.neo_tree_position == "current" and win or nil
      local tree = manager.get_state("filesystem", vim.api.nvim_win_get_tabpage(win), own_window)
      found[#found + 1] = tree.tree and tree.winid == win and tree or nil
    end
  end
  return found
end

---@param tree table
---@return table<string, integer>
local function rows_of(tree)
  -- Changes go by real paths, and the tree's root may be a symlink.
  local rows = {}
  local root = uv.fs_realpath(tree.path) or tree.path
  local function visit(node)
    local _, line = tree.tree:get_node(node:get_id())
    if node.path and line and line <= vim.api.nvim_buf_line_count(tree.bufnr) then
      rows[root .. node.path:sub(#tree.path + 1)] = line
    end
    if node:is_expanded() then
      vim.tbl_map(visit, tree.tree:get_nodes(node:get_id()))
    end
  end
  vim.tbl_map(visit, next(state.changes) and tree.tree:get_nodes() or {})
  -- With `hide_root_node`, the first row stands in for the root.
  rows[root] = rows[root] or 1
  return rows
end

local function draw()
  for _, tree in ipairs(trees()) do
    indicators.draw(tree.bufnr, rows_of(tree))
    if not vim.b[tree.bufnr].code_preview_tree then
      vim.b[tree.bufnr].code_preview_tree = true
      vim.api.nvim_buf_attach(tree.bufnr, false, { on_lines = M.redraw })
    end
  end
end

function M.redraw()
  timers.start("tree", 0, draw)
end

---@param paths string[] Those whose change has just appeared or gone.
function M.changed(paths)
  for _, tree in ipairs(trees()) do
    local target = vim.api.nvim_win_call(tree.winid, function()
      return reveal.target(paths)
    end)
    -- Someone who is in the tree has a use for its cursor.
    if target and tree.winid ~= vim.api.nvim_get_current_win() then
      local same_root = uv.fs_realpath(tree.path) == target.root
      local root = same_root and tree.path or target.root
      local path = root .. target.path:sub(#target.root + 1)
      package.loaded["neo-tree.sources.manager"].navigate(tree, root, path, nil, false)
    end
  end
  M.redraw()
end

return M
