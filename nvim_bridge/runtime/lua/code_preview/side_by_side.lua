-- The side-by-side renderer: Neovim's own diff mode, with the original on the left.
local borrow = require("code_preview.view.borrow")
local editor = require("code_preview.editor")
local hunks = require("code_preview.hunks")
local placement = require("code_preview.view.placement")

local M = { panes = 2 }

-- With any of these, a change that will be written would not be shown.
local HIDING = { "iblank", "icase", "iwhite", "iwhiteall", "iwhiteeol" }

---@param view code_preview.View
function M.open(view)
  local half = math.floor(vim.api.nvim_win_get_width(view.win) / 2)
  view.old_win =
    placement.split(("leftabove %dvsplit"):format(half), view.preview.old_buf, view.win)
  borrow.flags(view, "diffopt", HIDING, { "filler" })
  borrow.flags(view, "scrollopt", {}, { "ver", "hor" })
  for _, win in ipairs({ view.old_win, view.win }) do
    editor.set_local(win, {
      conceallevel = 0,
      cursorbind = true,
      diff = true,
      foldenable = true,
      foldlevel = 0,
      foldmethod = "diff",
      number = true,
      scrollbind = true,
      wrap = vim.o.diffopt:find("followwrap") ~= nil and vim.wo[win].wrap,
    })
  end
end

---Diff mode follows changes by itself.
function M.draw() end

---@param view code_preview.View
---@param hunk code_preview.Hunk
function M.jump(view, hunk)
  for side, win in pairs({ old = view.old_win, new = view.win }) do
    vim.api.nvim_win_call(win, function()
      vim.fn.cursor(hunks.span(hunk, side, vim.fn.line("$")), 1)
    end)
  end
  -- The side with more lines leads, so that lines removed from the very top are in sight.
  vim.api.nvim_win_call(hunk.old_count > hunk.new_count and view.old_win or view.win, function()
    vim.cmd("normal! ^zz")
  end)
end

---Closing a window that is still in diff mode can crash Neovim under some plugins.
---@param view code_preview.View
function M.close(view)
  for _, buf in ipairs({ view.preview.buf, view.preview.old_buf }) do
    for _, win in ipairs(vim.fn.win_findbuf(buf)) do
      editor.set_local(win, { diff = false, scrollbind = false, cursorbind = false })
    end
  end
end

return M
