"""Draws the guide's pictures from a day with the real Claude Code and a scripted model.

It runs where the agents' tests do, in a network namespace that has nothing but loopback.
"""

import socket
import sys
from pathlib import Path

from tests.agents.claude import Claude
from tests.agents.model import edit, read
from tests.pictures.review import svg
from tests.support.panel import Panel
from tests.support.review import settings
from tests.support.turns import git
from tests.support.world import World

SIZE = 120, 24
LOOK = """
vim.o.termguicolors, vim.o.showtabline, vim.o.laststatus = true, 0, 3
function _G.agents()
  return package.loaded.code_preview and require("code_preview").status() or ""
end
vim.o.statusline = " %t %= %{v:lua.agents()} "
"""
FILES = {
    "shop/cart.py": '''"""What a customer is about to buy."""

from dataclasses import dataclass, field

from shop.tax import with_tax


@dataclass
class Cart:
    prices: list[int] = field(default_factory=list)

    def add(self, cents: int) -> None:
        self.prices.append(cents)

    def total(self) -> int:
        return sum(self.prices)

    def to_pay(self) -> int:
        return with_tax(self.total())
''',
    "shop/invoice.py": '''"""The text that goes to the customer."""

from shop.cart import Cart


def invoice(cart: Cart) -> str:
    lines = [f"Goods   {cart.total() / 100:8.2f}"]
    lines.append(f"Tax     {(cart.to_pay() - cart.total()) / 100:8.2f}")
    lines.append(f"To pay  {cart.to_pay() / 100:8.2f}")
    return "\\n".join(lines)
''',
    "shop/shipping.py": """from shop.cart import Cart


def is_free(cart: Cart) -> bool:
    return cart.total() >= 5000
""",
    "shop/tax.py": "def with_tax(cents: int) -> int:\n    return cents * 120 // 100\n",
    "tests/test_cart.py": """from shop.cart import Cart


def test_prices_add_up():
    assert Cart([100, 250]).total() == 350
""",
}
RENAMES = [
    ("shop/cart.py", "def total", "def subtotal"),
    ("shop/cart.py", "self.total()", "self.subtotal()"),
    ("shop/invoice.py", "{cart.total()", "{cart.subtotal()"),
    ("shop/invoice.py", "- cart.total()", "- cart.subtotal()"),
    ("shop/shipping.py", "total()", "subtotal()"),
    ("tests/test_cart.py", ".total()", ".subtotal()"),
]


def day(world, draw):
    scratch = world.scratch
    paths = {name: scratch.file(name, text) for name, text in FILES.items()}
    for words in (("init", "-qb", "main"), ("add", "."), ("commit", "-qm", "Open the shop")):
        git(scratch, *words)
    nvim = world.neovim("shop/cart.py", init=settings() + LOOK, size=SIZE)
    panel = Panel(nvim)
    claude = Claude(world, "--permission-mode", "manual")

    def ask(prompt, *changes):
        edits = [edit(paths[name], old, new) for name, old, new in changes]
        claude.ask(*(read(paths[name]) for name in {c[0] for c in changes}), *edits, prompt=prompt)
        nvim.wait_for_preview(changes[0][2])

    claude.model.remarks += [""] * 4 + ["I will rename the method first, and then its five uses."]
    ask("Rename Cart.total to subtotal everywhere", *RENAMES)
    nvim.see("Model: I will rename")
    nvim.see(":w accept")
    draw(nvim, "preview")
    nvim.keys("gB")
    claude.finish()
    nvim.see("changed 4 files")

    panel.open("review", "shop/cart.py")
    panel.press("<Tab>", "shop/invoice.py")
    nvim.keys("gCcall this line Subtotal too<CR>")
    panel.see("1 comment")
    draw(nvim, "review")
    panel.press("<Tab>", "shop/shipping.py")
    panel.press("<Tab>", "tests/test_cart.py")
    nvim.keys("<Tab>")
    nvim.see("all is reviewed")
    panel.close()

    for prompt, change in (
        ("Go on", ("shop/invoice.py", "Goods   ", "Subtotal")),
        ("Round the tax", ("shop/tax.py", "cents * 120 // 100", "round(cents * 1.2)")),
        ("Use floats", ("shop/shipping.py", ">= 5000", ">= 50.0")),
    ):
        ask(prompt, change)
        nvim.keys(":w<CR>")
        claude.finish()
    panel.see("^$")
    nvim.keys(":CodePreview review uncommitted<CR>")
    panel.go_to_row("Round the tax")
    nvim.keys(":nohlsearch | echo<CR>gZ")
    nvim.see(r"Undo 2 files\?")
    draw(nvim, "rewind")
    nvim.type("y")
    nvim.see("can take that back")
    nvim.keys("gS")
    nvim.see("Staged .* 4 files")
    assert git(scratch, "diff") == b""


def main(folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "Run `make picture`."

    def draw(nvim, name):
        Path(folder, f"{name}.svg").write_text(svg(nvim, *SIZE))

    with World() as world:
        day(world, draw)


if __name__ == "__main__":
    main(*sys.argv[1:])
