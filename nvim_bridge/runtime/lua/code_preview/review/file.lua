-- The kind of diff that is on disk already, to be read, and kept or undone. See preview/kinds.lua.
local config = require("code_preview.config")
local decisions = require("code_preview.review.decisions")
local listings = require("code_preview.review.listing")
local reading = require("code_preview.review.reading")
local state = require("code_preview.state")
local work = require("code_preview.review.work")

local M = {
  keys = { "review.keys", "keys" },
  store = work.store,
  draw = reading.draw,
  drawn = reading.note_seen,
  dropped_at = reading.dropped_at,
}

---@class (exact) code_preview.ReviewFile : code_preview.Diff
---@field scope code_preview.Scope
---@field name string
---@field version string
---@field question? string What to ask before anything is written to it.
---@field marked_hunks code_preview.MarkedHunk[]
---@field aim? code_preview.Unseen What the last jump was to bring into sight.
---@field shifts? { text: string, hunks: code_preview.Hunk[] } From its corrected text to `new`.
---@field stored code_preview.StoredWork
---@field is_rescued? boolean Its work is in a file of Neovim's, since the daemon did not take it.
---@field is_deciding? boolean
---@field decision? code_preview.Ending What the daemon has confirmed, for CodePreviewClosed.

---@type code_preview.Words
M.words = {
  role = "written",
  reject = "Undo",
  all_dropped = "undoes them",
  endings = {},
  help = {
    write = "Keep the file, less the hunks that you dropped",
    quit = "Close the review. Your marks, drops and comments stay",
    ["keys.accept"] = "Keep, as :w does",
    ["keys.accept_rest"] = false,
    ["keys.reject"] = "Undo the file, with a reason",
    ["keys.reject_errors"] = "Undo the file, with the new errors as the reason",
    ["keys.list"] = "Go to the panel, which also has the turns",
  },
}

---@param shown table What review/show returns.
---@return code_preview.ReviewFile
function M.new(shown)
  local of_changeset = shown.turn
  ---@type any
  local file = {
    is_written = true,
    id = shown.id,
    path = shown.path,
    display_path = shown.display_path,
    status = shown.status,
    agent = shown.agent,
    owner = shown.owner,
    short_owner = shown.short_owner,
    explanation = shown.explanation,
    old = shown.old,
    new = shown.new,
    warnings = shown.warnings,
    revision = 0,
    turn = of_changeset.id,
    scope = of_changeset.scope,
    name = of_changeset.name,
    version = of_changeset.version,
    question = of_changeset.question,
    marked_hunks = of_changeset.hunks,
    text = of_changeset.text or shown.new,
    comments = of_changeset.comments,
  }
  file.stored = work.of(file)
  return file
end

---@return string, integer
function M.hint()
  local next_key = config.get("review.keys.next")
  return (next_key and next_key .. " next  " or "") .. ":w keep", 7
end

---@param file code_preview.ReviewFile
---@return string?, integer
function M.place(file)
  local listing = assert(state.review).listing
  local _, place = listings.find(listing, file.name)
  local unread = #reading.unread(file)
  local hunks = unread > 0 and ("%d/%d hunks unread"):format(unread, #file.marked_hunks) or "read"
  return ("file %d/%d, %s"):format(place or 0, #listing.files, hunks), 3
end

---@param file code_preview.ReviewFile
function M.accept(file)
  decisions.decide(file, { action = "keep" })
end

---@param file code_preview.ReviewFile
---@param reason? string
---@param errors? table[]
function M.reject(file, reason, errors)
  decisions.decide(file, { action = "undo", reason = reason, errors = errors })
end

return M
