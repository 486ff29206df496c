-- Finds previews in the state. Every part of this folder works on one that was found here.
--
-- lifecycle.lua gives a preview its buffers (buffers.lua) and keys (keys.lua) when it is first
-- shown. The keys run actions.lua, or bulk.lua for the whole queue. The user may edit the text,
-- drop hunks (drop.lua) and comment (comments.lua); corrections.lua keeps that work on disk.
-- decide.lua sends the decision, unless consent.lua or guard.lua finds that it was not meant.
-- A review's file is shown and edited by the same code, and kinds.lua says what differs for it.
local state = require("code_preview.state")

local M = {}

---@return code_preview.Preview[]
function M.pending()
  return vim.tbl_filter(function(preview)
    return not preview.ending
  end, state.previews)
end

---@param id? string
---@return code_preview.Preview?
function M.with_id(id)
  for _, preview in ipairs(state.previews) do
    if preview.id == id and not preview.ending then
      return preview
    end
  end
end

---The preview, or the review's file, that has this buffer.
---@param buf integer
---@return code_preview.Diff?
function M.in_buffer(buf)
  local file = state.review and state.review.file
  if file and (file.buf == buf or file.old_buf == buf) then
    return file
  end
  for _, preview in ipairs(state.previews) do
    if preview.buf == buf or preview.old_buf == buf then
      return preview
    end
  end
end

---@return code_preview.Diff?
function M.under_cursor()
  return M.in_buffer(vim.api.nvim_get_current_buf())
end

return M
