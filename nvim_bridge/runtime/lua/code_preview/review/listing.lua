-- A changeset's list of files, as the daemon sends it: whole at first, and then as the changed rows.
local M = {}

---@class code_preview.Scope A Scope of protocol/scope.py.
---@field kind string
---@field turn? string

---@class code_preview.ListedFile A ListedFile of protocol/turn.py.
---@field name string
---@field path string
---@field status string
---@field version string
---@field added? integer
---@field removed? integer
---@field review? string Absent while it is unread.
---@field folded? string
---@field comments integer
---@field is_corrected boolean
---@field labels string[]
---@field question? string

---@class code_preview.Listing A ChangesetFiles of protocol/turn.py.
---@field scope code_preview.Scope
---@field workspace string
---@field title string
---@field turn? code_preview.Turn Present if the scope is one turn.
---@field progress string
---@field files code_preview.ListedFile[]
---@field gone? string[]
---@field revision string
---@field version string
---@field unread integer
---@field comments integer
---@field next? string
---@field notes string[]

---@param listing code_preview.Listing
---@param name? string
---@return code_preview.ListedFile?
---@return integer? place
function M.find(listing, name)
  for place, row in ipairs(listing.files) do
    if row.name == name then
      return row, place
    end
  end
end

---Complete a listing that has only the rows that differ from a known one.
---@param listing code_preview.Listing
---@param known code_preview.Listing
---@return code_preview.Listing
function M.completed(listing, known)
  if not listing.gone then
    return listing
  end
  local by_name = {}
  for _, row in ipairs(vim.list_extend(vim.list_slice(known.files), listing.files)) do
    by_name[row.name] = row
  end
  for _, name in ipairs(listing.gone) do
    by_name[name] = nil
  end
  listing.gone = nil
  listing.files = vim.tbl_values(by_name)
  table.sort(listing.files, function(a, b)
    return a.name < b.name
  end)
  return listing
end

---The first other unread file below this one, or else from the top. Folded files are passed over,
---as are those that were read to their end here: one stays unread until its corrections are written.
---@param review code_preview.Review
---@param name? string
---@return code_preview.ListedFile?
function M.next_unread(review, name)
  local listing = review.listing
  local _, place = M.find(listing, name)
  for step = 0, #listing.files - 1 do
    local row = listing.files[((place or 0) + step) % #listing.files + 1]
    if
      not (row.review or row.folded or row.name == name or review.passed[row.name] == row.version)
    then
      return row
    end
  end
end

---The names of the files whose drops or corrections have yet to be written.
---@param listing code_preview.Listing
---@param shown? code_preview.ReviewFile Its row may be behind what was typed.
---@return string[]
function M.unwritten(listing, shown)
  local names = {}
  for _, row in ipairs(listing.files) do
    local is_corrected = row.is_corrected
    if shown and shown.name == row.name then
      is_corrected = shown.text ~= shown.new and not (shown.is_deciding or shown.decision)
    end
    names[#names + 1] = is_corrected and row.name or nil
  end
  return names
end

return M
