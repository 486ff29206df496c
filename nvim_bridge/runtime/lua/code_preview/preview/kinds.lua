-- The view shows two kinds of file, which are read and edited alike and decided differently: a
-- proposal, for which an agent waits, and a changeset's file, which is on disk already. All that
-- differs between them is in the module of each kind.
local M = {}

---@class (exact) code_preview.Words
---@field role string What the buffer's name calls the text.
---@field reject string The verb in the question for a reason.
---@field all_dropped string What :w does once every hunk is dropped.
---@field endings table<string, string> Where the bar has a word of its own for an ending.
---@field help table<string, string|false> For "write", "quit", and keys that differ or do nothing.

---@class code_preview.Kind
---@field words code_preview.Words
---@field keys string[] The groups of options whose keys its buffers have.
---@field hint fun(): string, integer How to decide, for the bar, and the rank of that there.
---@field place fun(item: any): string?, integer Among its like, and its rank.
---@field accept fun(item: any, force?: boolean)
---@field accept_rest? fun(item: any, force?: boolean)
---@field reject fun(item: any, reason?: string, errors?: table[])
---@field store fun(item: any) Keeps the person's corrections and comments safe.
---@field dropped_at? fun(item: any): integer[] The lines at which it marks a dropped hunk.
---@field draw? fun(view: code_preview.View) Adds to what the renderer has drawn.
---@field drawn? fun(view: code_preview.View) Hears that the screen has been redrawn.

---@class (exact) code_preview.Whole What the commands for the whole queue do in a review.
---@field list fun()
---@field accept_all fun()
---@field reject_all fun(reason?: string)

---@param item code_preview.Diff
---@return code_preview.Kind
function M.of(item)
  return require(item.is_written and "code_preview.review.file" or "code_preview.preview.proposal")
end

return M
