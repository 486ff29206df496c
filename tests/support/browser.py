import re
import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.support.daemon import control
from tests.support.waiting import PATIENCE, until

DESKTOP = {"viewport": {"width": 1280, "height": 760}}
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
# The title of the view, once that takes a decision.
_DECIDABLE = """document.querySelector("footer .solid:not(:disabled, [aria-disabled=true])")
  && document.querySelector("h1").textContent"""
_OVERFLOWS = """width => innerWidth > width || [...document.querySelectorAll(
  "html, nav, main, .diff, .sheet, .files")].some(it => it.scrollWidth > it.clientWidth)"""
_OFFLINE = "WebSocket connection|net::ERR_(CONNECTION_|EMPTY_RESPONSE|SOCKET_NOT_CONNECTED)"
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium(scratch):
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        # Chromium's own socket needs a short folder.
        env = scratch.environ({"TMPDIR": None})
        browser = playwright.chromium.launch(executable_path=program, env=env)
        try:
            yield browser
        finally:
            browser.close()


def address(scratch, **options):
    return control(scratch, "web", **options)["result"]


class Tab:
    """The page in a browser of its own. It fails on a script's error, or a broken policy."""

    def __init__(self, browser, url, device=DESKTOP, before=None, **options):
        permissions = ["clipboard-read", "clipboard-write", "notifications"]
        self.context = browser.new_context(**device, permissions=permissions, **options)
        self.context.set_default_timeout(PATIENCE * 1000)
        self.page = self.context.new_page()
        self.errors = []
        self._device = device
        self.page.on("pageerror", lambda error: self.errors.append(error.stack))
        self.page.on("console", self._logged)
        if before:
            before(self.page)
        self.page.goto(url)
        self.keys = self.page.keyboard

    def _logged(self, message):
        # A test may stop the daemon, even while the browser is still fetching the icon.
        if message.type == "error" and not re.search(_OFFLINE, message.text):
            self.errors.append(message.text)

    def until(self, condition, explain=None):
        """Playwright handles its events only while it is being called."""
        return until(lambda: self.page.wait_for_timeout(10) or condition(), explain)

    def text(self):
        """All that the page shows, with one space between words."""
        return " ".join(self.page.evaluate("document.body?.innerText ?? ''").split())

    # These poll by themselves, since `expect` soon pauses for half a second between its tries.
    def see(self, text):
        self.until(lambda: " ".join(text.split()) in self.text(), lambda: (text, self.text()))

    def see_no(self, text):
        self.until(lambda: " ".join(text.split()) not in self.text(), lambda: (text, self.text()))

    def button(self, name):
        """The button in the open dialog, if one is open at the time of use, or else the page's."""
        within = self.page.locator("dialog[open], body:not(:has(dialog[open]))")
        return within.get_by_role("button", name=re.compile(f"^{name}")).first

    def press(self, name):
        self.button(name).click()

    def follow(self, text):
        self.page.get_by_role("link").filter(has_text=text).last.click()

    def open_file(self, name):
        self.follow(name)
        self.wait_for_file(name)

    def wait_for_file(self, name):
        self.until(lambda: self.page.evaluate(_DECIDABLE) == name, lambda: (name, self.text()))

    def line(self, text):
        return self.page.locator(".cm-merge-b .cm-line").filter(has_text=text).first

    def append(self, line, text):
        self.line(line).click()
        self.keys.press("End")
        self.keys.type(text)

    def answer(self, text):
        expect(self.page.get_by_role("dialog")).to_be_visible()
        self.keys.type(text)
        self.keys.press("Enter")

    def overflows(self):
        """Whether anything is wider than the screen."""
        return self.page.evaluate(_OVERFLOWS, self._device["viewport"]["width"])

    def clipboard(self):
        return self.page.evaluate("navigator.clipboard.readText()")

    def open_session(self, name):
        self.follow(f"{name}")
        expect(self.page.locator(".xterm-rows")).to_be_visible()

    def terminal_text(self):
        """History and screen, as the Copy button gives them."""
        self.page.evaluate("navigator.clipboard.writeText('')")
        self.press("Copy")
        return self.until(self.clipboard)

    def clear(self):
        """Leave the page, and forget all that a test did, so that the next can use this tab."""
        origin = self.page.evaluate("sessionStorage.clear(), origin")
        for other in self.context.pages[1:]:
            other.close()
        self.page.goto("about:blank")
        tools = self.context.new_cdp_session(self.page)
        tools.send(
            "Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"}
        )
        tools.detach()
        self.page.set_viewport_size(self._device["viewport"])
        self.page.emulate_media(color_scheme="light")
        assert self.errors == []

    def close(self):
        self.context.close()
        assert self.errors == []
