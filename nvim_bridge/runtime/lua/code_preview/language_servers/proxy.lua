-- Stands between Neovim's client and the second instance of a server.
--
-- Neovim knows the preview by its buffer's name, and the server by the real file's address. Only
-- requests that read get through, in either direction. Texts and diagnostics are judge.lua's.
local corrections = require("code_preview.preview.corrections")
local judge = require("code_preview.language_servers.judge")
local lifecycle = require("code_preview.preview.lifecycle")

local M = {}

local FEATURES = {
  "completion",
  "declaration",
  "definition",
  "documentHighlight",
  "documentSymbol",
  "hover",
  "implementation",
  "references",
  "signatureHelp",
  "typeDefinition",
}
local READING = { ["completionItem/resolve"] = true }
for _, feature in ipairs(FEATURES) do
  READING["textDocument/" .. feature] = true
end
local PASSED_TO_SERVER = {
  exit = true,
  initialized = true,
  ["workspace/didChangeConfiguration"] = true,
  ["workspace/didChangeWatchedFiles"] = true,
}
local PASSED_TO_CLIENT =
  { ["workspace/configuration"] = true, ["workspace/workspaceFolders"] = true }
local WHOLE_TEXT, METHOD_NOT_FOUND = 1, -32601

---Copy a message, with each string in it replaced as `change` says.
---@param value any
---@param change fun(text: string, key: any): string?
---@param key? any
---@return any
local function translated(value, change, key)
  if type(value) ~= "table" then
    return type(value) == "string" and change(value, key) or value
  end
  -- The metatable tells an empty object from an empty list.
  local copy = setmetatable({}, getmetatable(value))
  for inner_key, inner in pairs(value) do
    copy[inner_key] = translated(inner, change, inner_key)
  end
  return copy
end

---@param job code_preview.Job
---@param params any
---@return any
local function for_server(job, params)
  return translated(params, function(text)
    return text == job.name and job.uri or nil
  end)
end

---Point the locations in a patch's pending files at their previews, whose lines they count.
---@param job code_preview.Job
---@param result any
---@return any
local function for_client(job, result)
  return translated(result, function(text, key)
    local preview = (key == "uri" or key == "targetUri") and judge.preview_at(job, text)
    if not preview or preview.ending then
      return nil
    elseif not preview.buf then
      corrections.resume(preview)
      lifecycle.load(preview)
    end
    return vim.api.nvim_buf_is_valid(preview.buf) and vim.uri_from_bufnr(preview.buf) or nil
  end)
end

---Agree on the capabilities, leaving Neovim only those that read.
---@param server code_preview.Server
---@param params table
---@param answer fun(failure: any, result: any)
local function initialize(server, params, answer)
  params = vim.deepcopy(params)
  local offered = params.capabilities.textDocument or {}
  for _, feature in ipairs(FEATURES) do
    offered[feature] =
      vim.tbl_extend("force", offered[feature] or {}, { dynamicRegistration = false })
  end
  -- A pulled report is known to be complete. basedpyright offers those only by registering.
  offered.diagnostic = { dynamicRegistration = true }
  params.capabilities.textDocument = offered
  server.process.request("initialize", params, function(failure, result)
    if result then
      local all = result.capabilities
      result.capabilities = {
        positionEncoding = all.positionEncoding or result.offsetEncoding,
        textDocumentSync = { openClose = true, change = WHOLE_TEXT },
      }
      for _, feature in ipairs(FEATURES) do
        result.capabilities[feature .. "Provider"] = all[feature .. "Provider"]
      end
      server.pull = type(all.diagnosticProvider) == "table" and all.diagnosticProvider or nil
    end
    answer(failure, result)
    server.is_ready = result ~= nil
    judge.advance(server)
  end)
end

---@param server code_preview.Server
---@param method string
---@param params any
---@param answer fun(failure: any, result: any)
local function request(server, method, params, answer)
  local job = server.job
  local about = type(params) == "table" and vim.tbl_get(params, "textDocument", "uri")
  if method == "initialize" then
    initialize(server, params, answer)
  elseif method == "shutdown" then
    server.process.request(method, params, answer)
  elseif not READING[method] then
    vim.schedule_wrap(answer)({
      code = METHOD_NOT_FOUND,
      message = method .. " is off in a preview",
    })
  elseif not job or (about and about ~= job.name) then
    vim.schedule(answer)
  else
    judge.when_proposed(server, function()
      if server.job ~= job then
        return vim.schedule(answer)
      end
      server.process.request(method, for_server(job, params), function(failure, result)
        answer(failure, for_client(job, result))
      end)
    end)
  end
end

---@param server code_preview.Server
---@param method string
---@param params any
---@return any result
---@return any failure
local function answer_server(server, method, params)
  if PASSED_TO_CLIENT[method] then
    return server.dispatchers.server_request(method, params)
  elseif method == "workspace/applyEdit" then
    return { applied = false }
  elseif method == "workspace/diagnostic/refresh" then
    judge.ask_again(server)
  elseif method == "client/registerCapability" then
    for _, registration in ipairs(params.registrations) do
      if registration.method == "textDocument/diagnostic" then
        server.pull = registration.registerOptions or {}
        judge.ask_again(server)
      elseif registration.method == "workspace/didChangeWatchedFiles" then
        server.dispatchers.server_request(method, { registrations = { registration } })
      end
    end
  end
  -- The rest would ask the user something, or show progress that they did not ask for.
  return vim.NIL
end

---@param server code_preview.Server
---@param on_exit fun(code: integer, signal: integer)
---@return vim.lsp.rpc.PublicClient
local function spawn(server, on_exit)
  local config, client = server.config, assert(server.dispatchers)
  local dispatchers = {
    on_error = client.on_error,
    on_exit = function(code, signal)
      vim.schedule_wrap(on_exit)(code, signal)
      -- Neovim reports any other code with a message that takes a key to dismiss.
      client.on_exit(0, 0)
    end,
    notification = function(method, params)
      if method == "textDocument/publishDiagnostics" then
        judge.pushed(server, params)
      end
    end,
    server_request = function(method, params)
      return answer_server(server, method, params)
    end,
  }
  if type(config.cmd) == "function" then
    return config.cmd(dispatchers, config)
  end
  local how = { cwd = config.cmd_cwd, env = config.cmd_env, detached = config.detached }
  return vim.lsp.rpc.start(config.cmd, dispatchers, how)
end

---Start the server's process, and return what Neovim's client takes for it.
---@param server code_preview.Server
---@param dispatchers vim.lsp.rpc.Dispatchers
---@param on_exit fun(code: integer, signal: integer)
---@return table
function M.start(server, dispatchers, on_exit)
  server.dispatchers = dispatchers
  local process = assert(spawn(server, on_exit))
  server.process = process
  local last_id = 0
  return {
    is_closing = process.is_closing,
    terminate = process.terminate,
    request = function(method, params, callback, on_reply)
      last_id = last_id + 1
      local id = last_id
      request(server, method, params, function(failure, result)
        if on_reply then
          on_reply(id)
        end
        callback(failure, result, id)
      end)
      return true, id
    end,
    notify = function(method, params)
      if PASSED_TO_SERVER[method] then
        process.notify(method, params)
      end
      if method == "workspace/didChangeWatchedFiles" then
        judge.ask_again(server)
      elseif method == "textDocument/didOpen" or method == "textDocument/didChange" then
        judge.advance(server)
      end
      return true
    end,
  }
end

return M
