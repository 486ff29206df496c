-- The daemon runs this file in each Neovim that it finds. The daemon before it may have been
-- another release, installed somewhere else, so the modules are always loaded anew.

-- Raise this with each release that changes the fields in state.lua. Version 1 has no number.
local STATE_VERSION = 3
local RETRY_MILLISECONDS = 200

---@param channel? integer
---@param name string
---@return boolean sent
local function notify(channel, name)
  return channel ~= nil and (pcall(vim.rpcnotify, channel, name))
end

---Empty the state of another version, for state.lua to fill. It is never patched. The table itself
---stays, since a statusline may have kept a function of the old modules.
---@param state table
local function empty(state)
  for _, timer in pairs(state.timers or {}) do
    timer:stop()
  end
  -- A viewer's keys would run the old modules. Its session runs on, and can be shown again.
  for _, buf in ipairs(vim.tbl_keys(state.viewers or {})) do
    vim.api.nvim_buf_delete(buf, { force = true })
  end
  for key in pairs(state) do
    state[key] = key == "switched" and state.switched or nil
  end
end

---@param runtime string
local function load_modules(runtime)
  for name in pairs(package.loaded) do
    if vim.startswith(name .. ".", "code_preview.") then
      package.loaded[name] = nil
    end
  end
  -- It must come first, also if it is there already: another install's may have joined since.
  local entry = vim.fn.escape(runtime, ",") .. ","
  if not vim.startswith(vim.o.runtimepath, entry) then
    local others = ("," .. vim.o.runtimepath):gsub("," .. vim.pesc(entry), ",")
    vim.o.runtimepath = entry .. others:sub(2)
  end
  dofile(runtime .. "/plugin/code_preview.lua")
end

---@param runtime string The folder of this file.
---@param channel integer
---@param pidfiles string
---@return table|"taken"|"closing"
return function(runtime, channel, pidfiles)
  local state = debug.getregistry().code_preview or {}
  if notify(state.channel, "ping") then
    return "taken"
  elseif state.version ~= STATE_VERSION then
    -- Only the old modules know their own previews. They notice that their daemon has gone, keep
    -- the corrections, and close the windows once the user stops typing there.
    if next(state.previews or {}) or state.view or state.review or vim.fn.getcmdwintype() ~= "" then
      vim.defer_fn(function()
        notify(channel, "ready")
      end, RETRY_MILLISECONDS)
      return "closing"
    end
    empty(state)
  end
  load_modules(runtime)
  require("code_preview.state").version = STATE_VERSION
  return require("code_preview.daemon.bridge").attach(channel, pidfiles)
end
