-- What has another name, or is missing, in some supported Neovim.
---@diagnostic disable: deprecated

return {
  uv = vim.uv or vim.loop,
  diff = vim.text and vim.text.diff or vim.diff,
  inline_text = vim.fn.has("nvim-0.10") == 1,

  ---@param line string
  ---@param bytes integer
  ---@return integer
  utf16_length = function(line, bytes)
    local prefix = line:sub(1, bytes)
    if vim.fn.has("nvim-0.11") == 1 then
      return vim.str_utfindex(prefix, "utf-16")
    end
    ---@diagnostic disable-next-line: missing-parameter
    return select(2, vim.str_utfindex(prefix))
  end,
}
