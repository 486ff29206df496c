"""The real Claude Code, with the web page as its only terminal and reviewer."""

import shlex
from contextlib import closing

from tests.agents.claude import prepare
from tests.agents.model import LAST_WORDS, Model, edit, read
from tests.agents.patchers import START_SECONDS
from tests.agents.poem import POEM
from tests.support.browser import Tab, address, chromium
from tests.support.sessions import Named


def test_claude_is_started_prompted_and_corrected_on_the_page(world, scratch, poem):
    model = world.enter_context(closing(Model()))
    exports = (
        f"export {name}={shlex.quote(value)}\n" for name, value in prepare(world, model).items()
    )
    (scratch.home / ".profile").write_text("".join(exports))
    world.daemon()
    with chromium(scratch) as browser, closing(Tab(browser, address(scratch)["url"])) as tab:
        tab.press("New session")
        tab.press("Start")
        tab.see("$ claude")
        Named(world, "claude").see("❯", START_SECONDS)
        Named(world, "claude").wait_for(state="idle")
        model.play(read(poem), edit(poem, "blue", "green"))
        tab.page.locator(".screen").click()
        tab.keys.type("go on")
        tab.see("go on")
        tab.keys.press("Shift+Enter")
        Named(world, "claude").see(r"go on\s*\n\s*\n")
        tab.keys.type("in green")
        tab.see("in green")
        tab.keys.press("Enter")

        tab.page.get_by_role("link", name="Review", exact=True).click()
        tab.wait_for_file("poem.txt")
        assert poem.read_text() == POEM
        assert "go on\nin green" in model.heard()
        tab.append("green", "ish")
        tab.press("Accept")

        tab.until(lambda: poem.read_text() == POEM.replace("blue", "greenish"))
        tab.open_session("$ claude")
        tab.see(LAST_WORDS)
        tab.follow("go on")
        tab.see("reviewed at the gate")
