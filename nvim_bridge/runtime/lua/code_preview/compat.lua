-- The Neovim functions that have another name, or are missing, in some supported version.
---@diagnostic disable: deprecated

return {
  uv = vim.uv or vim.loop,
  diff = vim.text and vim.text.diff or vim.diff,
  inline_text = vim.fn.has("nvim-0.10") == 1,
  -- A terminal buffer keeps its picture until the end of a synchronized update.
  synchronized_output = vim.fn.has("nvim-0.12") == 1,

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

  ---0.9 fires no WinResized in Terminal mode, so there each redraw stands in for it.
  ---@param callback fun()
  on_unreported_resize = function(callback)
    if vim.fn.has("nvim-0.10") == 0 then
      vim.api.nvim_set_decoration_provider(vim.api.nvim_create_namespace("code_preview.resize"), {
        on_end = function()
          if vim.fn.mode() == "t" then
            callback()
          end
        end,
      })
    end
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
