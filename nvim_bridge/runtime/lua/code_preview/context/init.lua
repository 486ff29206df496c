-- Answers the daemon's questions about the editor, which it asks for an agent or before an undo.
--
-- The table below has a function for each question. One that only reads answers at once. One that
-- changes the editor answers "busy" while it is locked, and the daemon asks again.
--
-- selection.lua also reports unasked, and follow.lua reloads the buffers of files that agents
-- write. privacy.lua keeps buffers back from both questions and reports.
local activity = require("code_preview.screen.activity")
local documents = require("code_preview.context.documents")
local editor = require("code_preview.editor")
local follow = require("code_preview.context.follow")
local lookup = require("code_preview.preview.lookup")
local open_file = require("code_preview.context.open_file")
local selection = require("code_preview.context.selection")
local state = require("code_preview.state")

---@class (exact) code_preview.Reply
---@field value? any
---@field busy? string Ask again shortly.
---@field refused? string

---@alias code_preview.Answerer fun(arguments: table, lock?: string): code_preview.Reply

---@param read fun(path?: string): any
---@return code_preview.Answerer
local function reading(read)
  return function(arguments)
    return { value = read(arguments.path) }
  end
end

---@type table<string, code_preview.Answerer>
return {
  current_selection = reading(selection.current),
  latest_selection = reading(selection.latest),
  open_editors = reading(documents.open_editors),
  document_state = reading(documents.state_of),
  unsaved = reading(editor.unsaved),

  visible = function(arguments)
    return { value = vim.tbl_contains(vim.tbl_map(editor.is_visible, arguments.paths), true) }
  end,

  diagnostics = function(arguments, lock)
    if not lock then
      follow.catch_up()
    end
    return { value = documents.diagnostics(arguments.path) }
  end,

  save_document = function(arguments, lock)
    return lock and { busy = lock } or documents.save(arguments.path)
  end,

  open_file = function(arguments, lock)
    if arguments.make_frontmost and not lock then
      lock = activity.until_idle() ~= 0 and "the user is typing"
        or (lookup.under_cursor() or state.reconciling) and "the user is reviewing a preview"
        or nil
    end
    return lock and { busy = lock } or open_file.open(arguments)
  end,
}
