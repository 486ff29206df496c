-- Keeps the daemon's list of which files agents are touching, and how, for file trees.
--
-- Each difference is published as a CodePreviewChanges event, on which any tree can redraw. For
-- neo-tree we do that ourselves: neo_tree.lua finds its rows, indicators.lua draws over them, and
-- reveal.lua chooses the change to scroll to.
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")

local M = {}

---@param path string
---@param status? code_preview.Status
function M.set(path, status)
  if state.changes[path] ~= status then
    state.changes[path] = status
    state.unpublished = state.unpublished or {}
    state.unpublished[path] = true
  end
end

function M.clear()
  for path in pairs(state.changes) do
    M.set(path, nil)
  end
end

---Fire the event for what has changed. Only the scheduler calls this, so that
---handlers run when windows may change.
function M.publish()
  if state.unpublished then
    local paths = vim.fn.sort(vim.tbl_keys(state.unpublished))
    state.unpublished = nil
    notices.attempt(vim.api.nvim_exec_autocmds, "User", {
      pattern = "CodePreviewChanges",
      modeline = false,
      data = { paths = paths },
    })
    if package.loaded["neo-tree"] then
      require("code_preview.tree.neo_tree").changed(paths)
    end
  end
end

return M
