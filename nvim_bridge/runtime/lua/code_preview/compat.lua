-- What has another name, or is missing, in some supported Neovim.
---@diagnostic disable: deprecated

return {
  uv = vim.uv or vim.loop,
  diff = vim.text and vim.text.diff or vim.diff,
  inline_text = vim.fn.has("nvim-0.10") == 1,

  ---@param buf integer
  ---@param on_input function
  ---@return integer channel
  open_raw_terminal = function(buf, on_input)
    local options = { on_input = on_input }
    if vim.fn.has("nvim-0.10") == 1 then
      options.force_crlf = false
    end
    return vim.api.nvim_open_term(buf, options)
  end,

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
