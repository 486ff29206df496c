-- Starts a second instance of each server that a preview needs, and stops it once it is idle.
local configs = require("code_preview.language_servers.configs")
local judge = require("code_preview.language_servers.judge")
local keys = require("code_preview.preview.keys")
local notices = require("code_preview.screen.notices")
local options = require("code_preview.config")
local proxy = require("code_preview.language_servers.proxy")
local state = require("code_preview.state")
local timers = require("code_preview.timers")
local written = require("code_preview.language_servers.written")

local M = {}

-- Starting a server again takes seconds, and keeping it can take hundreds of megabytes.
M.IDLE_MILLISECONDS = 5 * 60 * 1000
local LAZY_PLUGIN_MILLISECONDS = 1000
local SIGTERM = 15

---The second instance of one server, for one root.
---@class (exact) code_preview.Server
---@field key string
---@field config table The user's configuration.
---@field client_id? integer
---@field process? vim.lsp.rpc.PublicClient
---@field dispatchers? vim.lsp.rpc.Dispatchers They lead to Neovim's client.
---@field is_ready? boolean It has been initialized.
---@field pull? { identifier?: string } It is asked for diagnostics. Otherwise it pushes them.
---@field version integer The number of the latest text that it was sent, of whichever file.
---@field job? code_preview.Job

---@param server code_preview.Server
local function forget(server)
  judge.finish(server)
  if state.servers[server.key] == server then
    state.servers[server.key] = nil
  end
end

---@param server code_preview.Server
local function release(server)
  judge.finish(server)
  local wait = options.get("language_servers") and M.IDLE_MILLISECONDS or 0
  timers.start("idle " .. server.key, wait, function()
    local client = vim.lsp.get_client_by_id(server.client_id)
    if client and not server.job then
      forget(server)
      client:stop()
    end
  end)
end

---The user's LspAttach may have mapped keys that are the preview's.
---@param _ vim.lsp.Client
---@param buf integer
local function map_keys_again(_, buf)
  vim.schedule(function()
    if vim.api.nvim_buf_is_loaded(buf) then
      keys.map_again(buf)
    end
  end)
end

---@param server code_preview.Server
---@return table
local function client_config(server)
  local own = server.config
  local on_attach = type(own.on_attach) == "table" and { unpack(own.on_attach) }
    or { own.on_attach }
  return vim.tbl_extend("force", own, {
    name = configs.PREFIX .. own.name,
    -- The user's callbacks often change these in place.
    settings = vim.deepcopy(own.settings),
    init_options = vim.deepcopy(own.init_options),
    on_attach = vim.list_extend(on_attach, { map_keys_again }),
    on_exit = {},
    cmd = function(dispatchers)
      return proxy.start(server, dispatchers, function(code, signal)
        -- Neovim itself stops a server with SIGTERM.
        local is_killed = signal ~= 0 and signal ~= SIGTERM
        if server.job and (code ~= 0 or is_killed) then
          local cause = is_killed and "signal " .. signal or "code " .. code
          notices.warn(("%s stopped with %s while judging a preview"):format(own.name, cause))
        end
        forget(server)
      end)
    end,
  })
end

---Show the messages of new errors and warnings, if the user's diagnostics would show only signs.
---@param client_id integer
local function show_messages(client_id)
  local own = vim.diagnostic.config() or {}
  if not (own.virtual_text or own.virtual_lines) then
    local wanted = { virtual_text = { severity = { min = vim.diagnostic.severity.WARN } } }
    vim.diagnostic.config(wanted, vim.lsp.diagnostic.get_namespace(client_id, false))
  end
end

---@param preview code_preview.Diff
---@param config table
local function attach(preview, config)
  if state.judged ~= preview or not (preview.buf and vim.api.nvim_buf_is_loaded(preview.buf)) then
    return
  end
  local key = config.name .. " " .. (config.root_dir or "")
  local server = state.servers[key] or { key = key, config = config, version = 0 }
  if not server.job then
    judge.begin(server, preview)
  end
  local is_new = not server.client_id
  server.client_id = vim.lsp.start(client_config(server), {
    bufnr = preview.buf,
    silent = true,
    reuse_client = function(client)
      return client.id == server.client_id
    end,
  })
  if not server.client_id then
    forget(server)
    notices.warn(("cannot start %s to judge a preview"):format(config.name))
  elseif is_new then
    state.servers[key] = server
    show_messages(server.client_id)
  end
end

---@param preview code_preview.Diff
local function attach_all(preview)
  if state.judged == preview and preview.buf and vim.api.nvim_buf_is_loaded(preview.buf) then
    configs.find(preview.path, vim.bo[preview.buf].filetype, function(config)
      attach(preview, config)
    end)
  end
end

---Have the servers judge this preview and no other.
---@param preview? code_preview.Diff
function M.turn_to(preview)
  for _, server in pairs(state.servers) do
    if server.job and server.job.buf ~= (preview and preview.buf) then
      release(server)
    end
  end
  -- The servers are looked for once each time that the preview is put on show.
  if not (preview and state.view) or state.view.has_servers then
    return
  end
  state.view.has_servers = true
  written.pass_on_saves()
  if configs.load_lazy_plugin() then
    timers.start("lazy plugin", LAZY_PLUGIN_MILLISECONDS, function()
      attach_all(preview)
    end)
  end
  attach_all(preview)
end

return M
