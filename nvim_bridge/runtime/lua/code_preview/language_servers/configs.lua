-- Finds the configurations of the servers that a file has, or would get if it were opened.
local editor = require("code_preview.editor")
local notices = require("code_preview.screen.notices")

local M = {}

-- The name of each second instance starts with this. Under the user's own name for the server,
-- Neovim would attach ordinary buffers to it.
M.PREFIX = "code-preview:"

-- null-ls runs inside Neovim and reads and marks the real file's buffer, whatever text it is sent.
-- Copilot judges nothing.
local UNSUITABLE = { "^null%-ls$", "copilot" }

---@alias code_preview.Offer fun(config: table, root?: string)

---@param config table
---@return boolean
local function is_suitable(config)
  for _, pattern in ipairs(UNSUITABLE) do
    if config.name:lower():find(pattern) then
      return false
    end
  end
  local command = config.cmd
  return type(command) == "function"
    or (type(command) == "table" and vim.fn.executable(command[1]) == 1)
end

---Offer the servers that run for the file, or for another of its type in the same project.
---@param path string
---@param filetype string
---@param offer code_preview.Offer
local function running(path, filetype, offer)
  local open = editor.loaded_buffer(path)
  for _, client in ipairs(vim.lsp.get_clients()) do
    local root = client.config.root_dir
    local serves = open and client.attached_buffers[open]
    if not open and root and vim.startswith(path, vim.fn.resolve(root) .. "/") then
      for buf in pairs(client.attached_buffers) do
        serves = serves or (vim.api.nvim_buf_is_valid(buf) and vim.bo[buf].filetype == filetype)
      end
    end
    if serves and not vim.startswith(client.name, M.PREFIX) then
      offer(vim.tbl_extend("force", client.config, { name = client.name }), root)
    end
  end
end

---Offer the servers of vim.lsp.enable().
---@param named integer A buffer with the file's name.
---@param filetype string
---@param offer code_preview.Offer
local function enabled(named, filetype, offer)
  -- Before 0.12 there is no public list of them.
  ---@diagnostic disable-next-line: invisible
  for name in pairs(vim.lsp._enabled_configs or {}) do
    local config = vim.lsp.config[name]
    if config and vim.tbl_contains(config.filetypes or { filetype }, filetype) then
      local root = config.root_dir
      if type(root) == "function" then
        root(named, function(found)
          if vim.in_fast_event() then
            return vim.schedule_wrap(offer)(config, found)
          end
          offer(config, found)
        end)
      else
        offer(config, root or config.root_markers and vim.fs.root(named, config.root_markers))
      end
    end
  end
end

---Offer the servers of nvim-lspconfig's setup().
---@param named integer A buffer with the file's name.
---@param filetype string
---@param offer code_preview.Offer
local function set_up(named, filetype, offer)
  local path = vim.api.nvim_buf_get_name(named)
  for _, entry in pairs(package.loaded["lspconfig.configs"] or {}) do
    if entry.manager and entry.autostart and vim.tbl_contains(entry.filetypes or {}, filetype) then
      -- Some of its functions for the root yield.
      coroutine.wrap(function()
        local root = entry.get_root_dir
        if type(root) == "function" then
          root = root(path, named)
        end
        vim.schedule(function()
          if root or entry.manager.config.single_file_support then
            offer(entry.make_config(root or vim.fs.dirname(path)), root)
          end
        end)
      end)()
    end
  end
end

---Have lazy.nvim load nvim-lspconfig, which it usually puts off until a file is opened.
---@return boolean loaded Whether it was loaded just now. Its servers may be enabled a little later.
function M.load_lazy_plugin()
  local lazy = package.loaded["lazy.core.config"]
  local plugin = lazy and lazy.plugins["nvim-lspconfig"]
  if not plugin or plugin._.loaded then
    return false
  end
  require("lazy").load({ plugins = { plugin.name } })
  return true
end

---Call `found` once for each server, now or later, with a configuration that has its root.
---@param path string
---@param filetype string
---@param found fun(config: table)
function M.find(path, filetype, found)
  local seen = {}
  ---@type code_preview.Offer
  local function offer(config, root)
    if
      not seen[config.name]
      and is_suitable(config)
      and (root or not config.workspace_required)
    then
      seen[config.name] = true
      vim.schedule_wrap(found)(vim.tbl_extend("force", config, { root_dir = root }))
    end
  end
  -- A function that finds a root takes a buffer. This one is never loaded.
  local existed = vim.fn.bufexists(path) == 1
  local named = editor.quietly(function()
    return vim.fn.bufadd(path)
  end)
  -- What is configured comes first, since it knows the root of a project inside another.
  for _, source in ipairs({ enabled, set_up }) do
    local ok, failure = pcall(source, named, filetype, offer)
    if not ok then
      notices.warn("cannot find a language server's root: " .. tostring(failure))
    end
  end
  vim.schedule_wrap(running)(path, filetype, offer)
  if not existed then
    editor.quietly(function()
      vim.api.nvim_buf_delete(named, { force = true })
    end)
  end
end

return M
