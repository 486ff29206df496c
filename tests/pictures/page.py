"""Draws the README's picture of the web page, from a real daemon. The argument is the file."""

import sys
from contextlib import closing

from server.demo import sample
from tests.support.browser import Tab, address, chromium
from tests.support.sessions import Named, start_fields
from tests.support.turns import Talker
from tests.support.world import World

OLD = sample.FILES["cart.py"]
NEW = sample.PROPOSALS[0].text.replace(
    'f"Total: {total(items) / 100:.2f}"', 'f"Total: {total(items) / 100:,.2f} EUR"'
)
SCREENS = {"claude": "Do you want to proceed?\r\n❯ 1. Yes\r\n  2. No", "codex": "› "}


def set_up(world):
    """The agents are stand-ins: they write a line, or send one proposal."""
    daemon, scratch = world.daemon(), world.scratch
    shop, site = scratch.folder("shop"), scratch.folder("website")
    for name, text in sample.FILES.items():
        (shop / name).write_text(text)
    with Talker(world, "one", "codex", shop).turn("Ship for free from 50.00"):
        (shop / "shipping.py").write_text(sample.PROPOSALS[1].text)
    for (name, screen), folder in zip(SCREENS.items(), (shop, site), strict=True):
        script = ["sh", "-c", 'printf %s "$0"; exec cat', screen]
        fields = start_fields(scratch, script, folder=str(folder))
        daemon.call("session/start", **{**fields, "command": [name]})
        Named(world, name).wait_for(state="idle" if folder is site else "waiting")
    agent = world.agent(daemon, folder=shop, name="Claude Code")
    agent.open_diff(shop / "cart.py", NEW, "one")
    agent.open_diff(shop / "tests/test_cart.py", sample.PROPOSALS[2].text, "two")


def main(file):
    with World() as world, chromium(world.scratch) as browser:
        set_up(world)
        device = {"viewport": {"width": 1200, "height": 600}}
        with closing(Tab(browser, address(world.scratch)["url"], device)) as tab:
            tab.page.get_by_role("link", name="cart.py modified").click()
            tab.wait_for_file("cart.py")
            tab.keys.press("n")
            tab.keys.press("c")
            tab.answer("Take the currency from the order.")
            # The scratch folder's name says nothing.
            tab.page.evaluate(
                "root => document.querySelectorAll('h2 small').forEach("
                "it => it.textContent = it.textContent.replace(root, '~'))",
                str(world.scratch.root),
            )
            tab.page.locator(".diff").blur()
            tab.page.screenshot(path=file)


if __name__ == "__main__":
    main(sys.argv[1])
