-- The daemon runs this file in each Neovim that it finds.

---@param runtime string The folder of this file.
---@param channel integer
---@param pidfiles string
---@return table|"taken"
return function(runtime, channel, pidfiles)
  local state = debug.getregistry().code_preview
  if state and state.channel and pcall(vim.rpcnotify, state.channel, "ping") then
    return "taken"
  end
  -- An earlier daemon may have been another release, installed somewhere else.
  for name in pairs(package.loaded) do
    if vim.startswith(name .. ".", "code_preview.") then
      package.loaded[name] = nil
    end
  end
  local entry = vim.fn.escape(runtime, ",")
  if not vim.o.runtimepath:find(entry, 1, true) then
    vim.o.runtimepath = entry .. "," .. vim.o.runtimepath
  end
  dofile(runtime .. "/plugin/code_preview.lua")
  return require("code_preview.daemon.bridge").attach(channel, pidfiles)
end
