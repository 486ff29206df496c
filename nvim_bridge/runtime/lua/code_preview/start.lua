-- What the installed loader runs once Neovim is up: it starts or joins the daemon.
local notices = require("code_preview.notices")

---@param command string[] How to run code-preview.
return function(command)
  local output = {}
  ---@param lines string[]
  ---@param stream string
  local function collect(_, lines, stream)
    output[stream] = vim.trim(table.concat(lines, "\n"))
  end
  vim.fn.jobstart(vim.list_extend(vim.list_slice(command), { "start", "--json" }), {
    stdin = "null",
    stdout_buffered = true,
    stderr_buffered = true,
    on_stdout = collect,
    on_stderr = collect,
    on_exit = function(_, code)
      if code == 0 then
        for name, value in pairs(vim.json.decode(output.stdout).environment) do
          vim.env[name] = value
        end
      elseif vim.v.exiting == vim.NIL then
        notices.warn((output.stderr:gsub("^code%-preview: ", "")))
      end
    end,
  })
end
