-- Applies 'langmap' to a key. Neovim reports a key before it does so, and has no function for it.
local M = {}

---The parts of the option, each as its characters before and after a semicolon.
---@return { from: string[], to?: string[] }[]
local function parts()
  local all = { { from = {} } }
  for _, token in ipairs(vim.fn.split(vim.o.langmap, [[\\\=.\zs]])) do
    local part = all[#all]
    if token == "," then
      table.insert(all, { from = {} })
    elseif token == ";" then
      part.to = {}
    else
      table.insert(part.to or part.from, (token:gsub("^\\(.)", "%1")))
    end
  end
  return all
end

---The key as a Normal mode command reads it.
---@param key string
---@return string
function M.translate(key)
  local translated = key
  for _, part in ipairs(parts()) do
    -- A part with no semicolon is a list of pairs, as in "aAbB".
    for index = 1, #part.from, part.to and 1 or 2 do
      if part.from[index] == key then
        translated = (part.to and part.to[index]) or part.from[index + 1] or key
      end
    end
  end
  return translated
end

return M
