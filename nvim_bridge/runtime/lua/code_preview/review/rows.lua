-- The panel's text: the changeset and its progress, its files, and the way to other changesets.
local config = require("code_preview.config")
local notices = require("code_preview.screen.notices")
local turns = require("code_preview.review.turns")

local M = {}

---@class (exact) code_preview.Row One line of the panel, and what choosing it means.
---@field chunks string[][] Texts, each with its highlight group.
---@field name? string A file to show.
---@field section? string A section to fold or unfold.
---@field scope? string A scope to open, as :CodePreview review takes it.
---@field turn? string

local LISTED_TURNS = 5
local LISTED_NOTES = 5
local MARKS = { gate = "✓", kept = "✓", ["partly undone"] = "±", undone = "↶" }
-- A mark or a sign says these already.
local PLAIN_LABELS = { kept = true }

local width_of = vim.api.nvim_strwidth

---@param rows code_preview.Row[]
---@param text string
---@param group string
---@param width integer
---@param row? table What choosing each of its lines means, and its `indent`.
local function add_wrapped(rows, text, group, width, row)
  local indent = (" "):rep(row and 3 or 1)
  local room = math.max(width - #indent, 4)
  local pattern = ("\\v^.*%%<%dv%%( |$)|^.*%%<%dv"):format(room + 2, room + 2)
  local rest = notices.printable(text)
  while rest ~= "" do
    local line = vim.fn.matchstr(rest, pattern)
    line = line ~= "" and line or rest
    table.insert(
      rows,
      vim.tbl_extend("force", row or {}, { chunks = { { indent .. vim.trim(line), group } } })
    )
    rest = rest:sub(#line + 1)
  end
end

---Shorten a path to fit: first its folders, and then its start.
---@param name string
---@param room integer
---@return string
local function fitted(name, room)
  name = name:find("[^ -~]") and notices.printable(name) or name
  name = width_of(name) > room and vim.fn.pathshorten(name) or name
  if width_of(name) > room then
    name = "…" .. vim.fn.matchstr(name, ("\\%%>%dv.*"):format(width_of(name) - room + 1))
  end
  return name .. (" "):rep(room - width_of(name))
end

---@param file code_preview.ListedFile
---@param width integer
---@return code_preview.Row[]
local function file_rows(file, width)
  local added = file.added and file.status ~= "deleted" and " +" .. file.added or ""
  local removed = file.removed and file.status ~= "created" and " -" .. file.removed or ""
  local group = file.review and "CodePreviewRead" or "CodePreviewUnread"
  local chunks = {
    { " " .. (MARKS[file.review] or "●") .. " ", group },
    { fitted(file.name, math.max(width - #added - #removed - 4, 4)), file.review and group },
    { added, "CodePreviewAdded" },
    { removed, "CodePreviewRemoved" },
  }
  local rows = { { chunks = chunks, name = file.name } }
  local labels = vim.tbl_filter(function(label)
    return not PLAIN_LABELS[label]
  end, file.labels)
  local has_work = file.is_corrected or file.comments > 0
  local label_group = has_work and "CodePreviewComment" or "CodePreviewHint"
  label_group = file.question and "CodePreviewWarning" or label_group
  add_wrapped(rows, table.concat(labels, ", "), label_group, width, { name = file.name })
  return rows
end

-- The rows of each listed file, for as long as it is listed: a branch may have thousands.
local cached = setmetatable({}, { __mode = "k" })

---@param rows code_preview.Row[]
---@param files code_preview.ListedFile[]
---@param width integer
local function add_files(rows, files, width)
  for _, file in ipairs(files) do
    if not (cached[file] and cached[file].width == width) then
      cached[file] = { width = width, rows = file_rows(file, width) }
    end
    vim.list_extend(rows, cached[file].rows)
  end
end

---Add a line that folds and unfolds a section.
---@param rows code_preview.Row[]
---@param review code_preview.Review
---@param section string
---@param text string
---@return boolean is_unfolded
local function add_fold(rows, review, section, text)
  local sign = review.unfolded[section] and " ▾ " or " ▸ "
  table.insert(rows, { chunks = { { sign .. text, "CodePreviewHint" } }, section = section })
  return review.unfolded[section] == true
end

---@param listing code_preview.Listing
---@return code_preview.ListedFile[] plain
---@return code_preview.ListedFile[] folded
function M.split(listing)
  local plain = {}
  local folded = {}
  for _, file in ipairs(listing.files) do
    table.insert(file.folded and folded or plain, file)
  end
  return plain, folded
end

---@param files code_preview.ListedFile[]
---@param width integer
---@return code_preview.Row
local function gauge(files, width)
  local read = #vim.tbl_filter(function(file)
    return file.review ~= nil
  end, files)
  local filled = math.floor((width - 2) * read / math.max(#files, 1))
  local rest = ("─"):rep(width - 2 - filled)
  return {
    chunks = { { " " .. ("━"):rep(filled), "CodePreviewAdded" }, { rest, "CodePreviewHint" } },
  }
end

---@param rows code_preview.Row[]
---@param review code_preview.Review
local function add_turns(rows, review)
  local all = turns.all()
  vim.list_extend(
    rows,
    all[1] and { { chunks = {} }, { chunks = { { " Turns", "CodePreviewPath" } } } } or {}
  )
  for index, turn in ipairs(all) do
    local more = ("%d older"):format(#all - LISTED_TURNS)
    if index == LISTED_TURNS + 1 and not add_fold(rows, review, "turns", more) then
      return
    end
    local is_elsewhere = turn.workspace ~= review.listing.workspace
    local place = is_elsewhere and "in " .. vim.fs.basename(turn.workspace) .. ": " or ""
    local mark = turn.unreviewed > 0 and { " ● ", "CodePreviewUnread" } or { "   " }
    local words = notices.printable((" %s%s (%s)"):format(place, turn.prompt, turn.agent))
    local chunks = { mark, { turns.time(turn), "CodePreviewHint" }, { words } }
    table.insert(rows, { chunks = chunks, scope = "turn " .. turn.id, turn = turn.id })
  end
end

---@param rows code_preview.Row[]
---@param review code_preview.Review
local function add_scopes(rows, review)
  vim.list_extend(
    rows,
    { { chunks = {} }, { chunks = { { " Other scopes", "CodePreviewPath" } } } }
  )
  for _, scope in ipairs({ "unreviewed", "uncommitted", "branch" }) do
    if scope ~= review.listing.scope.kind then
      table.insert(rows, { chunks = { { "   " .. scope } }, scope = scope })
    end
  end
end

---The keys that matter now.
---@param rows code_preview.Row[]
---@param listing code_preview.Listing
local function add_hints(rows, listing)
  table.insert(rows, { chunks = {} })
  for _, hint in ipairs({
    { listing.comments > 0 and config.get("review.keys.send_comments"), "send comments" },
    { config.get("review.keys.stage_kept"), "stage what is read" },
    { "q", "close" },
    { config.get("keys.help"), "keys" },
  }) do
    local text = hint[1] and (" %-2s %s"):format(unpack(hint))
    rows[#rows + 1] = text and { chunks = { { text, "CodePreviewHint" } } } or nil
  end
end

---@param review code_preview.Review
---@param width integer
---@return code_preview.Row[]
function M.of(review, width)
  local listing = review.listing
  local plain, folded = M.split(listing)
  local rows = {}
  add_wrapped(rows, listing.title, "CodePreviewAgent", width)
  add_wrapped(rows, listing.turn and turns.title(listing.turn) or "", "CodePreviewAgent", width)
  add_wrapped(rows, review.problem or "", "CodePreviewWarning", width)
  add_wrapped(rows, listing.progress, "CodePreviewHint", width)
  table.insert(rows, gauge(plain, width))
  add_files(rows, plain, width)
  if folded[1] and add_fold(rows, review, "files", ("%d generated or lock"):format(#folded)) then
    add_files(rows, folded, width)
  end
  for index, note in ipairs(listing.notes) do
    local more = ("%d more"):format(#listing.notes - LISTED_NOTES)
    if index == LISTED_NOTES + 1 and not add_fold(rows, review, "notes", more) then
      break
    end
    add_wrapped(rows, note, "CodePreviewWarning", width)
  end
  add_hints(rows, listing)
  add_turns(rows, review)
  add_scopes(rows, review)
  return rows
end

return M
