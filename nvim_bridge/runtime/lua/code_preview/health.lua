-- :checkhealth code_preview
local config = require("code_preview.config")
local language_servers = require("code_preview.language_servers")
local lookup = require("code_preview.preview.lookup")
local reports = require("code_preview.daemon.reports")
local state = require("code_preview.state")

local M = {}

local function check_options()
  vim.health.start("Options")
  local problems = config.problems()
  for _, problem in ipairs(problems) do
    vim.health.warn(problem, "See :help code-preview-options")
  end
  if not problems[1] then
    vim.health.ok("vim.g.code_preview is valid; the layout is " .. config.get("layout"))
  end
end

local function check_daemon()
  vim.health.start("Daemon")
  if reports.send("ping") then
    vim.health.ok(("connected; pending previews here: %d"):format(#lookup.pending()))
  else
    vim.health.error("not connected", {
      "Start an agent with `code-preview run claude`, or the daemon with `code-preview start`.",
      "If it is running, `code-preview doctor` says which link is broken.",
    })
  end
  if vim.env.CLAUDE_CODE_SSE_PORT then
    vim.health.ok("an agent started in :terminal finds the daemon")
  else
    vim.health.info("`code-preview install nvim` wires up the agents started in :terminal")
  end
end

local function check_language_servers()
  vim.health.start("Language servers")
  if not config.get("language_servers") then
    vim.health.info("previews are not judged, since the option language_servers is false")
  elseif not language_servers.IS_SUPPORTED then
    vim.health.warn("judging previews needs Neovim 0.10; all else works without it")
  else
    local running = table.concat(vim.fn.sort(vim.tbl_keys(state.servers)), ", ")
    vim.health.ok("second instances that run now: " .. (running ~= "" and running or "none"))
  end
end

function M.check()
  check_options()
  check_daemon()
  check_language_servers()
end

return M
