-- The prompt that the user is writing, and the buffer for it.
--
-- Its text is kept until an agent has it: in the state, and in a private file that is named for the
-- working folder and this Neovim. The next Neovim in that folder takes up the file of one that has gone.
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

local ROWS = 8

---@class (exact) code_preview.Unsent
---@field text string
---@field file string
---@field about? table The Excerpt that goes with it.
---@field buf? integer
---@field has_cursor? boolean
---@field is_unstored? boolean

---@param unsent code_preview.Unsent
---@param text string
local function store(unsent, text)
  unsent.text = text
  local ok, failure = pcall(function()
    if text == "" then
      return vim.fn.delete(unsent.file)
    end
    vim.fn.mkdir(vim.fs.dirname(unsent.file), "p", "0700")
    vim.fn.writefile(vim.split(text, "\n"), unsent.file .. ".part", "bS")
    assert(uv.fs_rename(unsent.file .. ".part", unsent.file))
  end)
  if not (ok or unsent.is_unstored) then
    notices.warn("your prompt is kept only until Neovim exits: " .. tostring(failure))
  end
  unsent.is_unstored = not ok
end

---@return code_preview.Unsent
local function current()
  if state.unsent then
    return state.unsent
  end
  local folder = vim.fn.stdpath("state") .. "/code-preview/prompts/"
  local project = vim.fn.sha256(vim.fn.getcwd()):sub(1, 16)
  local unsent = { text = "", file = ("%s%s-%d.md"):format(folder, project, vim.fn.getpid()) }
  state.unsent = unsent
  for name in vim.fs.dir(folder) do
    local pid = tonumber(name:match("^" .. project .. "%-(%d+)%.md$"))
    if pid and (pid == vim.fn.getpid() or not uv.kill(pid, 0)) then
      local text = table.concat(vim.fn.readfile(folder .. name, "b"), "\n")
      store(unsent, vim.trim(unsent.text .. "\n\n" .. text))
      if not unsent.is_unstored and folder .. name ~= unsent.file then
        vim.fn.delete(folder .. name)
      end
    end
  end
  return unsent
end

---@param unsent code_preview.Unsent
---@param text string
local function replace(unsent, text)
  store(unsent, text)
  if unsent.buf then
    vim.api.nvim_buf_set_lines(unsent.buf, 0, -1, true, vim.split(text, "\n"))
  end
end

---Keep a prompt that did not reach its agent, after whatever is kept already.
---@param text string
---@param about? table
function M.keep(text, about)
  local unsent = current()
  if not unsent.text:find(text, 1, true) then
    replace(unsent, vim.trim(unsent.text .. "\n\n" .. text))
  end
  if not unsent.buf then
    unsent.about = about
  end
end

---Let go of the kept text, if this is it.
---@param text string It has reached its agent.
function M.forget(text)
  if state.unsent and vim.trim(state.unsent.text) == text then
    replace(state.unsent, "")
  end
end

---Whether the user's own key is making this write, in the prompt's window. An auto-save is none.
---@param unsent code_preview.Unsent
---@return boolean?
local function is_typed_write(unsent)
  -- Level 2 is the autocommand's callback. Entries of the script stack are joined by "..".
  local is_called = debug.getinfo(3, "l") or vim.fn.expand("<stack>"):find("..", 1, true)
  return unsent.has_cursor and state.consent.typed and not is_called
end

---@param unsent code_preview.Unsent
---@param send fun(text: string, about: table?)
---@return integer buf
local function new_buffer(unsent, send)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, "prompt://" .. buf)
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(unsent.text, "\n"))
  vim.bo[buf].buftype = "acwrite"
  vim.bo[buf].modeline = false
  local function on(events, callback)
    vim.api.nvim_create_autocmd(events, { buffer = buf, callback = callback })
  end
  local function wipe()
    if vim.api.nvim_buf_is_valid(buf) then
      notices.attempt(vim.api.nvim_buf_delete, buf, { force = true })
    end
  end
  local function read()
    store(unsent, table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n"))
  end
  on({ "TextChanged", "TextChangedI", "BufUnload" }, read)
  on("BufUnload", function()
    unsent.buf = nil
    vim.schedule(wipe)
  end)
  on("BufHidden", vim.schedule_wrap(wipe))
  on({ "BufEnter", "BufLeave" }, function(event)
    unsent.has_cursor = event.event == "BufEnter"
  end)
  on("BufWriteCmd", function()
    read()
    if vim.trim(unsent.text) == "" then
      vim.bo[buf].modified = false
    elseif not is_typed_write(unsent) then
      if not vim.b[buf].code_preview_told then
        notices.say("an automatic write does not send; type :w in the prompt")
      end
      vim.b[buf].code_preview_told = true
    else
      vim.bo[buf].modified = false
      vim.schedule(function()
        vim.cmd.stopinsert()
        wipe()
        send(vim.trim(unsent.text), unsent.about)
      end)
    end
  end)
  return buf
end

---@param about? table
---@return string
local function title(about)
  local lines = about and about.last and (":%d-%d"):format(about.first, about.last) or ""
  local subject = about and " about " .. vim.fn.fnamemodify(about.path, ":~:.") .. lines or ""
  return (" Prompt%s%%<%%=:w send  :q keep "):format(notices.printable(subject):gsub("%%", "%%%%"))
end

---Open the buffer. Text that was kept stays with its lines, unless a new range is given.
---@param about? table
---@param send fun(text: string, about: table?)
function M.open(about, send)
  local unsent = current()
  local is_empty = vim.trim(unsent.text) == ""
  if not unsent.about or (about and about.last) or (is_empty and not unsent.has_cursor) then
    unsent.about = about
  end
  unsent.buf = unsent.buf or new_buffer(unsent, send)
  local win = vim.fn.win_findbuf(unsent.buf)[1]
    or editor.quietly(function()
      local from = editor.ordinary_window() or editor.split_windows(0)[1]
      local command = ("rightbelow %dsplit"):format(ROWS)
      return require("code_preview.view.placement").split(command, unsent.buf, from)
    end)
  notices.attempt(vim.api.nvim_set_current_win, win)
  vim.bo[unsent.buf].filetype = "markdown"
  editor.set_local(win, { winbar = title(unsent.about), wrap = true, diff = false })
  if is_empty and vim.api.nvim_get_current_buf() == unsent.buf then
    vim.cmd.startinsert()
  end
end

return M
