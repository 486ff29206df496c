"""The edit that most of these tests review."""

from tests.agents.model import edit, read

POEM = "roses are red\nviolets are blue\n"
GREEN = "roses are red\nviolets are green\n"


def ask_for_green(claude, poem):
    claude.ask(read(poem), edit(poem, "blue", "green"))


def propose_green(claude, nvim, poem):
    ask_for_green(claude, poem)
    nvim.wait_for_preview("violets are green")
    assert poem.read_text() == POEM


def review_green(claude, nvim, poem):
    """The whole round: the edit waits in Neovim, and is written once it is accepted."""
    before = nvim.snapshot()
    propose_green(claude, nvim, poem)
    nvim.type(":w\r")
    claude.finish()
    nvim.wait_until_as(before)
    return poem.read_bytes().decode()
