-- Every autocommand of the plugin. A handler only takes note and wakes the scheduler: it changes no
-- window, since Neovim may be in the middle of changing one itself.
local buffers = require("code_preview.preview.buffers")
local compat = require("code_preview.compat")
local consent = require("code_preview.preview.consent")
local decide = require("code_preview.preview.decide")
local fate = require("code_preview.view.fate")
local highlights = require("code_preview.view.highlights")
local lifecycle = require("code_preview.preview.lifecycle")
local lookup = require("code_preview.preview.lookup")
local presence = require("code_preview.daemon.presence")
local roster = require("code_preview.sessions.roster")
local scheduler = require("code_preview.screen.scheduler")
local selection = require("code_preview.context.selection")
local session_file = require("code_preview.screen.session_file")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local view = require("code_preview.view")

local M = {}

local EXIT_MILLISECONDS = 1000
-- A key after this long a pause counts as focus: many terminals report none.
local AWAY_MILLISECONDS = 1000

---@param names string|string[]
---@param callback function
---@param pattern? string
local function on(names, callback, pattern)
  for _, name in ipairs(type(names) == "table" and names or { names }) do
    -- SafeState and SessionWritePost are newer than the oldest Neovim that is supported.
    if vim.fn.exists("##" .. name) == 1 then
      local handler = { group = "code_preview", pattern = pattern, callback = callback }
      vim.api.nvim_create_autocmd(name, handler)
    end
  end
end

---@param key string
---@param typed? string
local function on_key(key, typed)
  -- A key that our own :normal runs is not the user's.
  if typed ~= "" and not state.reconciling then
    if timers.now() - state.key_at > AWAY_MILLISECONDS then
      presence.report(true)
    end
    state.key_at = timers.now()
    state.unfocused = false
    state.carry_focus = false
    if state.view then
      fate.note_cursor(state.view)
    end
  end
  if state.previews[1] or state.review or (state.unsent and state.unsent.buf) then
    consent.on_key(key, typed)
  end
end

---:edit keeps the corrections, and :edit! goes back to the proposal.
---@param event { buf: integer }
local function on_read(event)
  local preview = lookup.in_buffer(event.buf)
  if not preview then
    vim.bo[event.buf].buftype, vim.bo[event.buf].bufhidden = "nofile", "wipe"
  elseif event.buf == preview.buf then
    preview.text = vim.v.cmdbang == 1 and preview.new or preview.text
    lifecycle.load(preview)
    lifecycle.changed(preview)
  end
  vim.bo[event.buf].buflisted = false
  if state.view and state.view.preview == preview then
    state.view.stale = true
    scheduler.wake()
  end
end

---@param event { buf: integer }
local function on_unload(event)
  local preview = lookup.in_buffer(event.buf)
  if preview then
    buffers.text(preview)
    scheduler.wake()
  end
end

local function on_exit()
  local current = state.view
  -- Quitting rejects the preview on the screen. Being ended by a signal decides nothing.
  local is_pending = current and not (current.is_lent or current.preview.ending)
  if current and is_pending and vim.v.dying == 0 and vim.v.exiting == 0 then
    local exists = vim.api.nvim_win_is_valid(current.win)
    -- A session outlives this Neovim, and so does its preview, unless :q closed that.
    if not exists or (view.is_on_screen(current) and not roster.owns(current.preview)) then
      decide.close(current.preview)
    end
  end
  if state.review and state.review.file then
    require("code_preview.review.work").store(state.review.file)
  end
  -- A long message is written only while the event loop runs.
  vim.wait(EXIT_MILLISECONDS, function()
    return not (vim.tbl_filter(lifecycle.is_deciding, state.previews)[1] or next(state.calls))
  end, 5)
  if next(state.storing) then
    require("code_preview.review.work").rescue_unconfirmed()
  end
  lifecycle.store_corrections()
  presence.remove_pidfile()
end

---@param event { event: string }
local function on_presence(event)
  local name = event.event
  if name == "FocusGained" or name == "FocusLost" then
    state.unfocused = name == "FocusLost"
    state.focused_at = timers.now()
    if state.review and not state.unfocused then
      require("code_preview.review.following").refresh(true)
    end
  elseif name == "VimSuspend" or name == "VimResume" then
    state.suspended = name == "VimSuspend"
  end
  if name == "UILeave" then
    -- The UI that leaves is still listed.
    vim.schedule(function()
      presence.report(false)
    end)
  else
    presence.report(name == "FocusGained" or name == "VimResume" or name == "UIEnter")
  end
  scheduler.wake()
end

local function define_for_view()
  on({ "WinClosed", "WinEnter", "BufWinEnter", "BufModifiedSet", "VimResized" }, function()
    if state.previews[1] or state.review or state.requests[1] then
      scheduler.wake()
    end
  end)
  on({ "WinResized", "VimResized" }, function()
    if state.view and view.was_resized(state.view) then
      lifecycle.changed(state.view.preview)
    end
    if state.review then
      scheduler.wake()
    end
  end)
  on("WinScrolled", function()
    if state.view then
      view.scrolled(state.view)
    end
  end)
  on("BufWinEnter", function()
    if vim.bo.filetype == "neo-tree" then
      require("code_preview.tree.neo_tree").redraw()
    end
  end)
  on("ColorScheme", highlights.define)
  vim.api.nvim_set_decoration_provider(vim.api.nvim_create_namespace("code_preview.redraw"), {
    on_start = function()
      if state.view then
        view.before_redraw(state.view)
      end
      return false
    end,
  })
end

local function define_for_sessions()
  ---@param name string
  ---@param later? boolean Once the windows are as they will be.
  ---@return function
  local function call(name, later)
    return function(event)
      if next(state.viewers) then
        local handler = require("code_preview.sessions")[name];
        (later and vim.schedule_wrap(handler) or handler)(event)
      end
    end
  end
  on({ "WinLeave", "WinClosed" }, call("on_leave"))
  on("VimResized", call("fit_floats"))
  on({ "WinResized", "VimResized", "WinScrolled", "VimSuspend", "VimResume" }, call("report_size"))
  on(
    { "WinClosed", "BufWinEnter", "TabEnter", "TermEnter", "UIEnter", "UILeave" },
    call("report_size", true)
  )
  on("TermOpen", function()
    -- It may be a viewer that a saved Vim session has brought back.
    require("code_preview.sessions.viewers").tidy_soon()
  end, "term://*code-preview session attach *")
  on("ColorScheme", call("report_size", true))
  on("OptionSet", call("report_size", true), "background")
  compat.on_unreported_resize(call("report_size", true))
end

local function define_for_turns()
  for step, suffix in pairs({ before = "Pre", after = "Post" }) do
    on({ "BufWrite" .. suffix, "FileWrite" .. suffix, "FileAppend" .. suffix }, function(event)
      if state.recording[1] or state.review then
        require("code_preview.context.saves")[step](event)
      end
    end)
  end
end

function M.define()
  vim.api.nvim_create_augroup("code_preview", {})
  vim.on_key(on_key, vim.api.nvim_create_namespace("code_preview.keys"))
  on("BufWriteCmd", consent.on_write, buffers.PATTERN)
  on("BufReadCmd", on_read, buffers.PATTERN)
  on("BufUnload", on_unload, buffers.PATTERN)
  on("CmdlineEnter", consent.on_cmdline_enter, ":")
  on("CmdlineLeave", consent.on_cmdline_leave, ":")
  on("SafeState", consent.withdraw)
  on("ExitPre", lifecycle.store_corrections)
  on("VimLeavePre", on_exit)
  on({ "FocusGained", "FocusLost", "VimSuspend", "VimResume" }, on_presence)
  on({ "UIEnter", "UILeave", "DirChanged" }, on_presence)
  on({ "BufWinEnter", "BufWinLeave", "BufDelete" }, function()
    -- Once, when the windows are as they will be.
    timers.start("files", 0, presence.report_files)
  end)
  on({ "CursorMoved", "CursorMovedI", "BufEnter" }, selection.on_move)
  on("ModeChanged", selection.on_move, "*:[vV\22sS\19]")
  on("ModeChanged", selection.on_leave_visual, "[vV\22sS\19]:*")
  -- Once Neovim has warned of a change on disk, :checktime does not report it again.
  on({ "FileChangedShellPost", "BufReadPost", "BufWritePost" }, function(event)
    local outdated = event.event == "FileChangedShellPost" and vim.bo[event.buf].modified
    vim.b[event.buf].code_preview_outdated = outdated or nil
  end)
  on("SessionWritePost", session_file.on_written)
  on("SessionLoadPost", function()
    session_file.look()
  end)
  session_file.look()
  define_for_view()
  define_for_sessions()
  define_for_turns()
  selection.on_move()
end

return M
