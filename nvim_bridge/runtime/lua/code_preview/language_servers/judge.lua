-- Gets one server's diagnostics for one preview.
--
-- The server is first shown the old text, and its report on that is the baseline. Then it is shown
-- the proposal and the other files of the same patch, and each correction after that.
--
-- A server that is asked for diagnostics answers once. One that pushes them never says that it has
-- finished, and may say nothing of a clean file or of a report that has not changed. So there a
-- pause stands for the end, and an empty baseline is doubted: if diagnostics then turn up on
-- unchanged lines, the old text is judged once more.
local buffers = require("code_preview.preview.buffers")
local findings = require("code_preview.language_servers.findings")
local scheduler = require("code_preview.screen.scheduler")
local timers = require("code_preview.timers")

local M = {}

local AFTER_REPORT_MILLISECONDS, SILENCE_MILLISECONDS, RETRY_MILLISECONDS = 500, 2000, 200
-- The old text is judged only twice, so the second time a slow server is given longer.
M.SECOND_SILENCE_MILLISECONDS = 5000
-- The protocol's codes for a request that was cancelled or overtaken, and can be made again.
local TRY_AGAIN = { [-32800] = true, [-32801] = true, [-32802] = true }

---One server's work on one preview.
---@class (exact) code_preview.Job
---@field preview code_preview.Diff
---@field buf integer
---@field name string The buffer's name, which is its address in Neovim.
---@field uri string The real file's address.
---@field stage "waiting"|"old"|"proposed" Which text the server has.
---@field open table<string, code_preview.Diff> The files that the server has open, by path.
---@field text? string The preview's text as last sent.
---@field version? integer The version of that.
---@field items? lsp.Diagnostic[] The latest report on that.
---@field baseline lsp.Diagnostic[]
---@field is_doubted? boolean The baseline may be empty only because the server was slow.
---@field is_second_try? boolean
---@field shown? lsp.Diagnostic[] The report that a silent server is taken to stand by.
---@field requests fun()[] They wait until the server has the proposal.

---What one server has said of a preview. It is empty until the server has reported.
---@class (exact) code_preview.Report
---@field text? string The text that it is about.
---@field new? lsp.Diagnostic[]
---@field is_certain? boolean The server did report, and each diagnostic is known as old or new.

---The preview whose text the server has for an address. Servers differ in how they escape one.
---@param job code_preview.Job
---@param uri string
---@return code_preview.Diff?
function M.preview_at(job, uri)
  return vim.startswith(uri, "file:") and job.open[vim.uri_to_fname(uri)] or nil
end

---@param server code_preview.Server
---@param preview code_preview.Diff
---@param text string
local function send(server, preview, text)
  local job = assert(server.job)
  server.version = server.version + 1
  local document = { uri = vim.uri_from_fname(preview.path), version = server.version }
  if job.open[preview.path] then
    local change = { textDocument = document, contentChanges = { { text = text } } }
    server.process.notify("textDocument/didChange", change)
    return
  end
  local filetype = preview == job.preview and vim.bo[job.buf].filetype
    or vim.filetype.match({ filename = preview.path })
  local language_of = server.config.get_language_id
  document.languageId = language_of and language_of(job.buf, filetype) or filetype
  document.text = text
  job.open[preview.path] = preview
  server.process.notify("textDocument/didOpen", { textDocument = document })
end

---Run `action` after a pause, unless another pause begins or another text is sent first.
---@param server code_preview.Server
---@param milliseconds integer
---@param action fun(server: code_preview.Server)
local function after(server, milliseconds, action)
  local job, version = server.job, server.version
  timers.start("judge " .. server.key, milliseconds, function()
    if server.job == job and server.version == version then
      action(server)
    end
  end)
end

---@param server code_preview.Server
---@param text string
local function submit(server, text)
  local job = assert(server.job)
  send(server, job.preview, text)
  job.text = text
  job.version = server.version
  job.items = nil
  M.ask_again(server)
end

---@param server code_preview.Server
local function submit_old(server)
  server.job.stage = "old"
  submit(server, server.job.preview.old)
end

---Take the report on the old text as the baseline, and go on to the proposal.
---@param server code_preview.Server
local function submit_proposal(server)
  local job = assert(server.job)
  job.baseline = job.items or {}
  local is_vouched = server.pull or job.baseline[1] or (job.is_second_try and job.items)
  job.is_doubted = job.stage == "old" and not is_vouched
  job.shown = job.items or job.shown
  job.stage = "proposed"
  local filetypes = server.config.filetypes or { vim.bo[job.buf].filetype }
  for _, other in ipairs(job.preview.patch_files or {}) do
    local is_wanted = other ~= job.preview and (other.ending or "accepted") == "accepted"
    if is_wanted and vim.tbl_contains(filetypes, vim.filetype.match({ filename = other.path })) then
      send(server, other, buffers.text(other))
    end
  end
  submit(server, buffers.text(job.preview))
  while job.requests[1] do
    table.remove(job.requests, 1)()
  end
end

---@param server code_preview.Server
---@param items lsp.Diagnostic[]
---@param is_reported boolean
local function publish(server, items, is_reported)
  local job = assert(server.job)
  if not buffers.is_loaded(job.buf) or buffers.text(job.preview) ~= job.text then
    return
  end
  local sorted = findings.sort(job.preview, items, job.baseline, job.is_doubted)
  job.shown = items
  job.preview.reports[server.key] =
    { text = job.text, new = sorted.new, is_certain = is_reported and not sorted.has_unknown }
  local params = { uri = job.name, diagnostics = sorted.labelled }
  server.dispatchers.notification("textDocument/publishDiagnostics", params)
  scheduler.wake()
  if sorted.has_unknown and not job.is_second_try then
    job.is_second_try = true
    submit_old(server)
  end
end

---@param server code_preview.Server
local function end_of_silence(server)
  local job = assert(server.job)
  if server.pull then
    return
  elseif job.stage == "old" then
    submit_proposal(server)
  elseif not job.items then
    publish(server, job.shown or {}, false)
  end
end

---@param server code_preview.Server
---@param items lsp.Diagnostic[]
local function take_report(server, items)
  local job = assert(server.job)
  job.items = items
  if job.stage == "proposed" then
    publish(server, items, true)
  elseif server.pull then
    submit_proposal(server)
  else
    -- An empty report is often only the first of several.
    after(server, items[1] and AFTER_REPORT_MILLISECONDS or SILENCE_MILLISECONDS, end_of_silence)
  end
end

---Get a report on the text that the server has, or notice that none is coming.
---@param server code_preview.Server
function M.ask_again(server)
  local job, version, pull = server.job, server.version, server.pull
  if not (job and job.version) then
    return
  end
  -- The answer to any request shows that a server which pushes has caught up.
  local method = pull and "textDocument/diagnostic" or "textDocument/documentSymbol"
  local params = { textDocument = { uri = job.uri }, identifier = pull and pull.identifier }
  server.process.request(method, params, function(failure, result)
    if server.job ~= job or server.version ~= version then
      return
    elseif pull and result and result.items then
      take_report(server, result.items)
    elseif pull and failure and TRY_AGAIN[failure.code] then
      after(server, RETRY_MILLISECONDS, M.ask_again)
    elseif pull then
      -- It cannot answer, so what it pushes is all that there is.
      server.pull = nil
      M.ask_again(server)
    elseif not (job.items or server.pull) then
      local is_last_chance = job.is_second_try and job.stage == "old"
      local pause = is_last_chance and M.SECOND_SILENCE_MILLISECONDS or SILENCE_MILLISECONDS
      after(server, pause, end_of_silence)
    end
  end)
  if pull then
    -- Neovim drops the answer to a request that the server has cancelled by itself.
    after(server, SILENCE_MILLISECONDS * 5, function()
      if not job.items then
        M.ask_again(server)
      end
    end)
  end
end

---Take a pushed report, if it is about the preview. No other may reach Neovim, which would put it
---into an ordinary buffer.
---@param server code_preview.Server
---@param params lsp.PublishDiagnosticsParams
function M.pushed(server, params)
  local job = server.job
  local is_about_it = job and M.preview_at(job, params.uri) == job.preview
  if job and is_about_it and not server.pull and (params.version or job.version) == job.version then
    take_report(server, params.diagnostics)
  end
end

---Send whichever text is due: the first, or a correction.
---@param server code_preview.Server
function M.advance(server)
  local job = server.job
  if not (job and server.is_ready and buffers.is_loaded(job.buf)) then
    return
  elseif job.stage == "waiting" and job.preview.old ~= "" then
    submit_old(server)
  elseif job.stage == "waiting" then
    submit_proposal(server)
  elseif job.stage == "proposed" and buffers.text(job.preview) ~= job.text then
    submit(server, buffers.text(job.preview))
    scheduler.wake()
  elseif job.stage == "proposed" and job.items then
    -- Reading a buffer again, as :edit does, has cleared its diagnostics.
    publish(server, job.items, true)
  end
end

---Run `action` once the server has the proposal, or once the job is over.
---@param server code_preview.Server
---@param action fun()
function M.when_proposed(server, action)
  if server.job.stage == "proposed" then
    action()
  else
    table.insert(server.job.requests, action)
  end
end

---@param server code_preview.Server
---@param preview code_preview.Diff
function M.begin(server, preview)
  server.job = {
    preview = preview,
    buf = assert(preview.buf),
    name = vim.uri_from_bufnr(preview.buf),
    uri = vim.uri_from_fname(preview.path),
    stage = "waiting",
    open = {},
    baseline = {},
    requests = {},
  }
  preview.reports = preview.reports or {}
  preview.reports[server.key] = {}
  M.advance(server)
  scheduler.wake()
end

---End the server's job, if it has one. From then on it reads those files from the disk again.
---@param server code_preview.Server
function M.finish(server)
  local job = server.job
  if not job then
    return
  end
  server.job = nil
  job.preview.reports[server.key] = nil
  for path in pairs(job.open) do
    local document = { uri = vim.uri_from_fname(path) }
    server.process.notify("textDocument/didClose", { textDocument = document })
  end
  for _, waiting in ipairs(job.requests) do
    waiting()
  end
  if server.client_id and buffers.is_loaded(job.buf) then
    vim.diagnostic.reset(vim.lsp.diagnostic.get_namespace(server.client_id, false), job.buf)
  end
  scheduler.wake()
end

return M
