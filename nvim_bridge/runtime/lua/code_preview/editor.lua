-- Small questions about windows and buffers, which many modules ask.
local uv = require("code_preview.compat").uv

local M = {}

---Run `action` with no autocommands, so that nothing else happens in the middle of it.
---@generic T
---@param action fun(): T?
---@return T
function M.quietly(action)
  local before = vim.o.eventignore
  vim.o.eventignore = "all"
  local ok, result = pcall(action)
  vim.o.eventignore = before
  if not ok then
    error(result, 0)
  end
  return result
end

---Set window options as :setlocal does, so no other buffer gets them. Unknown ones are left out.
---@param win integer
---@param options table<string, any>
function M.set_local(win, options)
  for name, value in pairs(options) do
    if vim.fn.exists("+" .. name) == 1 then
      vim.api.nvim_set_option_value(name, value, { win = win, scope = "local" })
    end
  end
end

---@param win integer
---@return boolean
function M.is_float(win)
  return vim.api.nvim_win_get_config(win).relative ~= ""
end

---@param win? integer
---@param buf? integer
---@return boolean
function M.shows(win, buf)
  return win ~= nil and vim.api.nvim_win_is_valid(win) and vim.api.nvim_win_get_buf(win) == buf
end

---@param tab integer
---@return integer[]
function M.split_windows(tab)
  return vim.tbl_filter(function(win)
    return not M.is_float(win)
  end, vim.api.nvim_tabpage_list_wins(tab))
end

---The current window if it is for editing files, or else the largest such window in this tab.
---@return integer?
function M.ordinary_window()
  local best, best_area = nil, 0
  for _, win in ipairs(M.split_windows(0)) do
    if vim.bo[vim.api.nvim_win_get_buf(win)].buftype == "" and not vim.wo[win].previewwindow then
      local area = win == vim.api.nvim_get_current_win() and math.huge
        or vim.api.nvim_win_get_width(win) * vim.api.nvim_win_get_height(win)
      if area > best_area then
        best, best_area = win, area
      end
    end
  end
  return best
end

---The file path of an ordinary buffer: absolute and real, even if the file is yet to be made.
---@param buf integer
---@return string?
function M.file_path(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  if vim.bo[buf].buftype == "" and name ~= "" and not name:find("^%a[%w+.-]+://") then
    return uv.fs_realpath(name) or vim.fn.resolve(name)
  end
end

---The loaded buffer of a file. bufnr() would take the path as a pattern.
---@param path string
---@return integer?
function M.loaded_buffer(path)
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buf) and M.file_path(buf) == path then
      return buf
    end
  end
end

---The file paths of the modified buffers.
---@return string[]
function M.unsaved()
  local paths = {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    paths[#paths + 1] = vim.api.nvim_buf_is_loaded(buf)
        and vim.bo[buf].modified
        and M.file_path(buf)
      or nil
  end
  return paths
end

---@param path string
---@return boolean
function M.is_visible(path)
  local buf = M.loaded_buffer(path)
  return buf ~= nil and #vim.fn.win_findbuf(buf) > 0
end

---Whether the buffer's file did not exist when it was opened. If it does now, :checktime and
---:write stop at a question.
---@param buf integer
---@return boolean
function M.was_new(buf)
  local flags = vim.api.nvim_buf_call(buf, function()
    return vim.fn.execute("file"):match('.*"(.*)') or ""
  end)
  return flags:find("[New", 1, true) ~= nil or flags:find(vim.fn.gettext("[New]"), 1, true) ~= nil
end

return M
