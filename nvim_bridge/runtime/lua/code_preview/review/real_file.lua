-- Opens the file on disk at the line that a review shows, although either may have other lines.
local editor = require("code_preview.editor")
local hunks = require("code_preview.preview.hunks")

local M = {}

---@class (exact) code_preview.RealFile
---@field path string
---@field text? string The file as the review shows it.
---@field cursor? integer[] In that text.

---@param win integer The review's window. CTRL-O leads from the real file back to the diff.
---@param wanted code_preview.RealFile
function M.open(win, wanted)
  local buf = editor.loaded_buffer(wanted.path)
    or vim.fn.bufadd(vim.fn.fnamemodify(wanted.path, ":."))
  vim.api.nvim_set_current_win(win)
  vim.bo[buf].buflisted = true
  vim.cmd("silent hide buffer " .. buf)
  if wanted.cursor then
    local real = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n") .. "\n"
    local line = hunks.nearest_old_line(hunks.between(real, wanted.text), wanted.cursor[1])
    vim.fn.cursor(line, wanted.cursor[2] + 1)
    vim.cmd("normal! zvzz")
  end
end

return M
