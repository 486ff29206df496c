-- The editor's colours, for a session's program that asks its terminal for them.
local M = {}

local BLACK, WHITE = 0x000000, 0xffffff

---The foreground, the background and, if the colour scheme has one, the terminal's palette.
---@return string colours As protocol/viewer.py has them.
function M.current()
  -- A transparent scheme has no background, and without 'termguicolors' none of these is drawn.
  local normal = vim.o.termguicolors and vim.api.nvim_get_hl(0, { name = "Normal", link = false })
    or {}
  local is_dark = vim.o.background == "dark"
  local colours = {
    normal.fg or (is_dark and WHITE or BLACK),
    normal.bg or (is_dark and BLACK or WHITE),
  }
  for number = 0, 15 do
    local colour = vim.api.nvim_get_color_by_name(tostring(vim.g["terminal_color_" .. number]))
    colours[#colours + 1] = colour >= 0 and colour or nil
  end
  local count = #colours == 18 and 18 or 2
  return vim.trim(("%06x "):rep(count):format(unpack(colours)))
end

return M
