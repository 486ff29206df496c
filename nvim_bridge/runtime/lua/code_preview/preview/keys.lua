-- The keys of a preview's and a review's buffers. Each has a <Plug> form, and none is global.
local config = require("code_preview.config")

local M = {}

local TAKE_LINES = { drop = true, comment = true }

-- For each group of options, the module with its actions and the start of its <Plug> names.
local GROUPS = {
  keys = { actions = "code_preview.preview.actions", plug = "code-preview-" },
  ["request.keys"] = { actions = "code_preview.requests.acts", plug = "code-preview-" },
  ["review.keys"] = { actions = "code_preview.review.actions", plug = "code-preview-review-" },
}

---@param actions string
---@param name string
local function press(actions, name)
  local request = { count = vim.v.count1 }
  if vim.fn.mode():find("^[vV\22]") then
    local from, to = vim.fn.line("v"), vim.fn.line(".")
    request.range = { math.min(from, to), math.max(from, to) }
    vim.cmd("normal! \27")
  end
  require(actions).run(name, request)
end

---@param buf integer
---@param ... string The groups of options whose keys it gets.
function M.map(buf, ...)
  vim.b[buf].code_preview_key_groups = { ... }
  for _, option in ipairs(config.schema) do
    local group, name = option.name:match("^(.*keys)%.(.*)")
    if vim.tbl_contains({ ... }, group) then
      local modes = TAKE_LINES[name] and { "n", "x" } or "n"
      local plug = ("<Plug>(%s%s)"):format(GROUPS[group].plug, name:gsub("_", "-"))
      vim.keymap.set(modes, plug, function()
        press(GROUPS[group].actions, name)
      end, { buffer = buf, desc = option.about })
      local key = config.get(option.name)
      if key then
        vim.keymap.set(modes, key, plug, { buffer = buf, nowait = true, desc = option.about })
      end
    end
  end
end

---Give a buffer its keys once more, over those that somebody else has mapped there since.
---@param buf integer
function M.map_again(buf)
  M.map(buf, unpack(vim.b[buf].code_preview_key_groups))
end

return M
