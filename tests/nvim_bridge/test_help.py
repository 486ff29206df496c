"""The help file follows the code."""

import re
import shutil

from nvim_bridge import RUNTIME

HELP = (RUNTIME / "doc/code-preview.txt").read_text()
SCHEMA = """
return vim.tbl_map(function(option)
  local default = vim.inspect(option.default, { newline = " ", indent = "" })
  return ("%s  (%s)  default: %s  %s"):format(option.name, option.kind.name, default, option.about)
end, require("code_preview.config").schema)
"""
REVIEW_KEYS = """
local buf = vim.api.nvim_create_buf(false, true)
require("code_preview.preview.keys").map(buf, "review.keys")
local keys = {}
for _, map in ipairs(vim.api.nvim_buf_get_keymap(buf, "n")) do
  if map.rhs then
    keys[map.rhs] = map.lhs
  end
end
return keys
"""


def words(text):
    return " ".join(text.split())


def test_the_options_are_those_of_the_schema(nvim):
    section = HELP.partition("*code-preview-options*")[2].partition("\n<\n")[2].partition("====")[0]
    assert words(section) == words(" ".join(nvim.lua(SCHEMA)))


def test_every_subcommand_key_and_highlight_is_described(review):
    nvim = review.nvim
    subcommands = nvim.eval("getcompletion('CodePreview ', 'cmdline')")
    assert sorted(re.findall(r"\*:CodePreview-(\S+)\*", HELP)) == subcommands
    review.show()
    mapped = {
        each["rhs"]: each["lhs"]
        for each in nvim.api.current.buffer.api.get_keymap("n")
        if "rhs" in each
    }
    described = {plug: key for key, plug in re.findall(r"(\S+) +\*(<Plug>\S+)\*", HELP)}
    assert mapped == {plug: key for plug, key in described.items() if "-review-" not in plug}
    assert nvim.lua(REVIEW_KEYS) == {p: key for p, key in described.items() if "-review-" in p}
    groups = nvim.lua("return vim.tbl_keys(require('code_preview.view.highlights').LINKS)")
    assert set(groups) <= set(HELP.split())


def test_the_tags_are_current_and_help_opens(nvim, scratch):
    shutil.copy(RUNTIME / "doc/code-preview.txt", scratch.workspace)
    nvim.command("helptags .")
    assert (scratch.workspace / "tags").read_text() == (RUNTIME / "doc/tags").read_text()
    nvim.keys(":filetype plugin off<CR>:help code-preview<CR>")
    nvim.see("There is no setup")
