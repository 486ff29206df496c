-- Each layout is a renderer, and whether it takes a tab of its own.

---@class code_preview.Renderer
---@field panes integer
---@field open fun(view: code_preview.View) Sets up the windows.
---@field draw fun(view: code_preview.View) Follows a change of text or size.
---@field jump fun(view: code_preview.View, hunk: code_preview.Hunk) Brings a hunk into sight.
---@field shows_old_line fun(view: code_preview.View, line: integer): boolean
---@field reveal_old_lines fun(view: code_preview.View, line: integer, last: integer)
---@field scrolled? fun(view: code_preview.View)
---@field close fun(view: code_preview.View)

local inline = require("code_preview.view.inline")
local side_by_side = require("code_preview.view.side_by_side")

---@type table<string, { renderer: code_preview.Renderer, own_tab: boolean }>
return {
  inline = { renderer = inline, own_tab = true },
  tab = { renderer = side_by_side, own_tab = true },
  vsplit = { renderer = side_by_side, own_tab = false },
}
