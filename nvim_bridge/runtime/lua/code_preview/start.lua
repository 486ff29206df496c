-- What the installed loader runs once Neovim is up: it starts or joins the daemon.
local notices = require("code_preview.screen.notices")
local program = require("code_preview.daemon.program")

---@param command string[] How to run code-preview.
return function(command)
  program.run(command, { "start", "--json" }, nil, function(output, problems)
    if not output then
      return notices.warn(problems[#problems])
    end
    for name, value in pairs(vim.json.decode(output).environment) do
      vim.env[name] = value
    end
  end)
end
