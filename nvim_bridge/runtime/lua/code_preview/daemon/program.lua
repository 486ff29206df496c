-- Runs one of code-preview's own commands, without waiting for it.
local M = {}

---@param command string[] How to run code-preview.
---@param arguments string[]
---@param folder? string
---@param done fun(output: string?, problems: string[]) Without output it failed, and says why.
function M.run(command, arguments, folder, done)
  local streams = {}
  ---@param lines string[]
  ---@param stream string
  local function collect(_, lines, stream)
    streams[stream] = vim.trim(table.concat(lines, "\n"))
  end
  local ok, failure = pcall(vim.fn.jobstart, vim.list_extend(vim.list_slice(command), arguments), {
    cwd = folder,
    stdin = "null",
    stdout_buffered = true,
    stderr_buffered = true,
    on_stdout = collect,
    on_stderr = collect,
    on_exit = function(_, code)
      local problems = {}
      for line in (streams.stderr or ""):gmatch("[^\n]+") do
        table.insert(problems, (line:gsub("^code%-preview: ", "")))
      end
      if code ~= 0 and not problems[1] then
        problems = { ("`%s` exited with code %d"):format(arguments[1], code) }
      end
      if vim.v.exiting == vim.NIL then
        done(code == 0 and streams.stdout or nil, problems)
      end
    end,
  })
  if not ok then
    done(nil, { "cannot run code-preview: " .. tostring(failure) })
  end
end

return M
