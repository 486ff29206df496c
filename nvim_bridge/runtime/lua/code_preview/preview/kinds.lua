-- The view shows two kinds of file, which are read and edited alike and decided differently: a
-- proposal, for which an agent waits, and a changeset's file, which is on disk already. All that
-- differs between them is in the module of each kind.
local M = {}

---@class (exact) code_preview.Words
---@field role string What the buffer's name calls the text.
---@field reject string The verb in the question for a reason.
---@field all_dropped string What :w does once every hunk is dropped.
---@field refused string What goes before the cause of a decision that did not stand.
---@field endings table<string, string> Where the bar has a word of its own for an ending.
---@field help table<string, string> For "write", "quit", and keys whose option reads otherwise.

---@class code_preview.Kind
---@field words code_preview.Words
---@field is_awaited boolean An agent waits for it, so it is in the queue.
---@field hint fun(): string, integer How to decide, for the bar, and the rank of that there.
---@field place fun(item: code_preview.Preview): string?, integer Among its like, and its rank.
---@field accept fun(item: code_preview.Preview, force?: boolean)
---@field accept_rest? fun(item: code_preview.Preview, force?: boolean)
---@field reject fun(item: code_preview.Preview, reason?: string, errors?: table[])
---@field close fun(item: code_preview.Preview) Its window was closed.
---@field ended? fun(item: code_preview.Preview)
---@field whole? fun(item: code_preview.Preview): code_preview.Whole What replaces the queue there.

---@class (exact) code_preview.Whole What the commands for the whole queue do.
---@field list fun()
---@field accept_all fun()
---@field reject_all fun(reason?: string)

---@param item code_preview.Preview
---@return code_preview.Kind
function M.of(item)
  return require(item.turn and "code_preview.turns.file" or "code_preview.preview.proposal")
end

return M
