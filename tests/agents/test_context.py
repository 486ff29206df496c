"""What the real Claude Code learns from Neovim, as its model hears it."""

from tests.agents.poem import review_green

# Stands where a language server would: it objects to each line that has "green" in it.
_LINTER = """
local namespace = vim.api.nvim_create_namespace("linter")
local function lint()
  local buf, found = vim.fn.bufnr("poem.txt"), {}
  for number, line in ipairs(vim.api.nvim_buf_get_lines(buf, 0, -1, true)) do
    if line:find("green") then
      table.insert(found, { lnum = number - 1, col = 0, message = "no violet has that colour" })
    end
  end
  vim.diagnostic.set(namespace, buf, found)
end
vim.api.nvim_create_autocmd("BufReadPost", { pattern = "poem.txt", callback = lint })
"""


def test_the_selection_goes_to_the_model_with_the_next_prompt(claude, nvim):
    nvim.keys("jV")
    claude.terminal.see("1 line selected")

    claude.ask()
    claude.finish()

    assert "violets are blue" in claude.model.heard()
    assert "roses" not in claude.model.heard()


def test_send_types_a_mention_of_the_range_into_claudes_prompt(claude, nvim):
    nvim.keys(":2CodePreview send<CR>")
    claude.terminal.see("@poem.txt#L2")

    claude.ask()
    claude.finish()

    assert "violets are blue" in claude.model.heard()
    assert "roses" not in claude.model.heard()


def test_send_with_no_range_mentions_the_whole_file(claude, nvim):
    nvim.keys(":CodePreview send<CR>")

    assert claude.terminal.see(r"^❯.*@(\S+)")[1] == "poem.txt"


def test_the_model_hears_of_a_diagnostic_that_its_edit_caused(claude, nvim, poem):
    nvim.lua(_LINTER)
    review_green(claude, nvim, poem)
    nvim.wait_for("#vim.diagnostic.get() == 1")

    claude.ask(prompt="and now")
    claude.finish()

    assert "no violet has that colour" in claude.model.heard()
