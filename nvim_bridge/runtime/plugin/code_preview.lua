vim.api.nvim_create_user_command("CodePreview", function(call)
  require("code_preview.commands").run(call)
end, {
  nargs = "*",
  range = true,
  bang = true,
  desc = "Review a coding agent's proposals",
  complete = function(lead, line, position)
    return require("code_preview.commands").complete(lead, line:sub(1, position))
  end,
})
