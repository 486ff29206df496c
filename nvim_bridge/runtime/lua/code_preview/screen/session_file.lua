-- Keeps previews out of the file that :mksession writes.
--
-- SessionWritePost does not say what was written, and :mkview and :mkvimrc fire it too. So lines
-- are added to v:this_session only if that file is new since we last looked, and fresh.
local editor = require("code_preview.editor")
local state = require("code_preview.state")
local uv = require("code_preview.compat").uv

local M = {}

-- An older change was made by something else, such as another Neovim in the same project.
local FRESH_SECONDS = 5

---Note how the session file stands now.
---@return boolean was_written Whether it was written a moment ago, since the last look.
function M.look()
  local before = state.session_file
  local stat = uv.fs_stat(vim.v.this_session)
  state.session_file = stat and { stat.ino, stat.size, stat.mtime }
  return stat ~= nil
    and not vim.deep_equal(before, state.session_file)
    and os.time() - stat.mtime.sec <= FRESH_SECONDS
end

---The command that closes a tab of ours: :mksession leaves our windows out, but not their tab.
---@param tab integer
---@return string?
local function closing_tab(tab)
  local is_ours = tab == (state.view and state.view.own_tab)
    or tab == (state.review and state.review.tab)
  if not (is_ours and vim.o.sessionoptions:find("tabpages")) then
    return nil
  end
  for _, win in ipairs(editor.split_windows(tab)) do
    if vim.bo[vim.api.nvim_win_get_buf(win)].buftype == "" then
      -- The user has opened a file of their own there.
      return nil
    end
  end
  return ("silent! tabclose %d"):format(vim.api.nvim_tabpage_get_number(tab))
end

function M.on_written()
  if not M.look() then
    return
  end
  local commands = {}
  for _, tab in ipairs(vim.fn.reverse(vim.api.nvim_list_tabpages())) do
    commands[#commands + 1] = closing_tab(tab)
  end
  if commands[1] then
    vim.fn.writefile(commands, vim.v.this_session, "a")
    M.look()
  end
  -- A session plugin may go on to rewrite the file, or to move it.
  vim.schedule(M.look)
end

return M
