-- The inline renderer: one buffer of proposed text, with the removed lines drawn in place.
--
-- Each hunk is a block. Its added lines are highlighted, and its removed lines are virtual lines
-- (removed.lua), which scroll.lua moves through if they are taller than the window. words.lua finds
-- the changed words, and gutter.lua draws both line numbers. Unchanged lines are folded.
local buffers = require("code_preview.preview.buffers")
local config = require("code_preview.config")
local editor = require("code_preview.editor")
local explanation_rows = require("code_preview.view.explanation_rows")
local gutter = require("code_preview.view.inline.gutter")
local hunks = require("code_preview.preview.hunks")
local pinned = require("code_preview.view.pinned")
local removed = require("code_preview.view.inline.removed")
local scroll = require("code_preview.view.inline.scroll")
local sight = require("code_preview.view.inline.sight")
local words = require("code_preview.view.inline.words")
local worked_lines = require("code_preview.view.sight").worked_lines

local M = { panes = 1, shows_old_line = sight.shows_old_line }

local namespace = vim.api.nvim_create_namespace("code_preview.inline")

local LEAST_FOLD = 4
local MOST_COMPARED_LINES = 2000

---@param view code_preview.View
local function fold_unchanged(view)
  local context = config.get("context")
  local last = vim.fn.line("$")
  local from = 1
  local commands = { "silent! normal! zE" }
  ---@param to integer
  local function fold(to)
    if to - from + 1 >= LEAST_FOLD then
      table.insert(commands, ("%d,%dfold"):format(from, to))
    end
  end
  local all = vim.list_slice(buffers.hunks(view.preview))
  for _, line in ipairs(all[1] and worked_lines(view.preview) or {}) do
    table.insert(all, { new_start = line, new_count = 1 })
  end
  table.sort(all, function(a, b)
    return a.new_start < b.new_start
  end)
  for _, hunk in ipairs(all) do
    fold(hunk.new_start - context - 1)
    from = math.max(from, hunk.new_start + hunk.new_count + context)
  end
  fold(#all > 0 and last or 0)
  vim.cmd(table.concat(commands, "\n"))
end

---@param view code_preview.View
function M.open(view)
  editor.set_local(view.win, {
    breakindent = false,
    foldcolumn = "0",
    -- Our folds are closed one by one. Those that a plugin adds stay open.
    foldlevel = 99,
    linebreak = false,
    number = true,
    numberwidth = 1,
    relativenumber = false,
    signcolumn = "no",
    smoothscroll = true,
  })
  pinned.set(view, view.win, {
    foldmethod = "manual",
    foldtext = gutter.FOLD_TEXT,
    statuscolumn = gutter.OPTION,
  })
  vim.api.nvim_win_call(view.win, function()
    fold_unchanged(view)
  end)
end

---@param preview code_preview.Diff
---@param block code_preview.Block
local function draw_removed(preview, block)
  local heading = block.heading or {}
  if #heading + #block.rows > 0 then
    local line = math.min(block.hunk.new_start, vim.api.nvim_buf_line_count(preview.buf))
    -- `G` stops at the last line, and leaves what is drawn under it off the screen.
    local sign = ("  ↓ %d removed below"):format(block.hunk.old_count)
    block.mark = vim.api.nvim_buf_set_extmark(preview.buf, namespace, line - 1, 0, {
      id = block.mark,
      virt_text = line < block.hunk.new_start and { { sign, "CodePreviewRemoved" } } or nil,
      virt_lines = vim.list_extend(vim.list_slice(heading), removed.lines(preview, block)),
      virt_lines_above = line == block.hunk.new_start,
      virt_lines_leftcol = true,
      right_gravity = false,
    })
  end
end

---@param preview code_preview.Diff
---@param block code_preview.Block
local function draw_words(preview, block)
  local hunk = block.hunk
  local buf = assert(preview.buf)
  local first = hunk.new_start - 1
  if hunk.old_count == 0 or hunk.old_count + hunk.new_count > MOST_COMPARED_LINES then
    block.spans = {}
    return
  end
  local old = buffers.removed(preview, hunk)
  local new = vim.api.nvim_buf_get_lines(buf, first, first + hunk.new_count, false)
  local old_spans, new_spans = words.compare(old, new)
  block.spans = old_spans
  draw_removed(preview, block)
  for index, spans in pairs(new_spans) do
    for _, span in ipairs(spans) do
      vim.api.nvim_buf_set_extmark(buf, namespace, first + index - 1, span[1], {
        end_col = span[2],
        hl_group = "CodePreviewAddTextTint",
        priority = 201,
      })
    end
  end
end

---Highlight the changed words of the hunks that could be on the screen. A file may have thousands.
---@param view code_preview.View
function M.scrolled(view)
  local preview = view.preview
  if preview.tick ~= vim.api.nvim_buf_get_changedtick(preview.buf) then
    return
  end
  -- A block is drawn above its line, and may be in sight although that line is not.
  local top, bottom = vim.fn.line("w0", view.win), vim.fn.line("w$", view.win) + 1
  -- Closing folds brings this many into sight, and fires no event.
  local spare = vim.api.nvim_win_get_height(view.win) / (2 * config.get("context") + 2)
  for _, block in ipairs(view.blocks or {}) do
    local hunk = block.hunk
    if hunk.new_start + hunk.new_count >= top and (hunk.new_start <= bottom or spare > -1) then
      spare = spare - 1
      if not block.spans then
        draw_words(preview, block)
      end
    end
  end
end

---Bring removed lines above the first line into sight. Neovim shows them only when told to.
---@param view code_preview.View
local function show_top(view)
  local first = view.blocks[1]
  if first and first.hunk.new_start == 1 and vim.fn.line("w0") == 1 then
    local fill = math.min(#first.rows, first.room) + #first.heading
    local spare = vim.fn.winheight(0) - vim.fn.winline() + vim.fn.winsaveview().topfill
    vim.fn.winrestview({ topfill = math.min(fill, spare) })
  end
end

---@param view code_preview.View
---@return code_preview.Block[]
local function make_blocks(view)
  local preview = view.preview
  local info = vim.fn.getwininfo(view.win)[1]
  local size = {
    width = math.max(info.width - #gutter.text(preview, nil, nil, " "), 8),
    height = info.height,
    tabstop = vim.bo[preview.buf].tabstop,
  }
  local offsets = {}
  for _, block in ipairs(view.blocks or {}) do
    offsets[block.hunk.old_start] = block.offset
  end
  return vim.tbl_map(function(hunk)
    local block = removed.block(preview, hunk, size)
    block.offset = math.min(offsets[hunk.old_start] or 0, removed.last_offset(block))
    return block
  end, buffers.hunks(preview))
end

---@param view code_preview.View
function M.draw(view)
  local preview = view.preview
  local buf = assert(view.preview.buf)
  local clipped = false
  view.blocks = make_blocks(view)
  if view.blocks[1] then
    view.blocks[1].heading = explanation_rows.of(view)
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for _, block in ipairs(view.blocks) do
    local hunk = block.hunk
    clipped = clipped or removed.last_offset(block) > 0
    draw_removed(preview, block)
    if hunk.new_count > 0 then
      vim.api.nvim_buf_set_extmark(buf, namespace, hunk.new_start - 1, 0, {
        end_row = hunk.new_start - 1 + hunk.new_count,
        hl_group = "CodePreviewAddTint",
        hl_eol = true,
        priority = 200,
        strict = false,
      })
    end
  end
  local function redraw(block)
    draw_removed(preview, block)
  end
  scroll.map(view, clipped and redraw or nil)
  -- 'scrolloff' would push a tall block's first rows off the screen. Setting 'statuscolumn' again
  -- redraws the numbers of the lines that did not change.
  editor.set_local(view.win, { scrolloff = clipped and 0 or -1, statuscolumn = gutter.OPTION })
  vim.api.nvim_win_call(view.win, function()
    for _, block in ipairs(view.blocks) do
      local line = hunks.span(block.hunk, "new", vim.fn.line("$"))
      if vim.fn.foldclosed(line) ~= -1 then
        vim.cmd(line .. "foldopen")
      end
    end
    show_top(view)
  end)
  M.scrolled(view)
end

---@param view code_preview.View
---@param hunk code_preview.Hunk
function M.jump(view, hunk)
  vim.api.nvim_win_call(view.win, function()
    vim.fn.cursor(hunks.span(hunk, "new", vim.fn.line("$")), 1)
    vim.cmd("normal! ^zz")
    for _, block in ipairs(view.blocks) do
      if block.hunk.old_start == hunk.old_start and #block.rows >= vim.fn.winheight(0) / 2 - 1 then
        scroll.reveal(block)
      end
    end
    show_top(view)
  end)
end

---@param view code_preview.View
---@param line integer
function M.reveal_old_lines(view, line)
  local block = sight.block_with(view, line)
  if block then
    block.offset = math.min(sight.rows_of(block, line) - 1, removed.last_offset(block))
    draw_removed(view.preview, block)
    M.jump(view, block.hunk)
  end
end

---@param view code_preview.View
function M.close(view)
  if buffers.is_loaded(view.preview.buf) then
    vim.api.nvim_buf_clear_namespace(view.preview.buf, namespace, 0, -1)
    scroll.map(view, nil)
    -- A buffer takes its last window's options to its next one.
    for _, win in ipairs(vim.fn.win_findbuf(view.preview.buf)) do
      vim.api.nvim_win_call(win, function()
        vim.cmd("setlocal statuscolumn< foldtext< signcolumn< numberwidth< scrolloff<")
      end)
    end
  end
end

return M
