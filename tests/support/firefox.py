"""A headless Firefox, driven over WebDriver, that makes no connection of its own."""

import http.client
import json
import os
import re
import signal
import subprocess
from contextlib import ExitStack, closing, contextmanager

from tests.support.waiting import PATIENCE, until
from tools import fetch

# WebDriver's characters for keys. A modifier stays down to the end of the text.
ENTER = "\ue007"
SHIFT = "\ue008"
CONTROL = "\ue009"
END = "\ue010"

_OFFLINE = {
    # No name resolves, and the page's address is a number.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "browser.region.network.url": "",
    "services.settings.server": "data:,",
}


class Firefox:
    """One window. Elements are named by XPath, and each action waits for its element."""

    def __init__(self, port, program):
        self._port = port
        self._path = "/session"
        # A headless Firefox would report no pointer at all. 6 is a mouse.
        prefs = {**_OFFLINE, "ui.primaryPointerCapabilities": 6}
        wanted = {
            "moz:firefoxOptions": {"binary": str(program), "args": ["-headless"], "prefs": prefs},
            "timeouts": {"implicit": PATIENCE * 1000},
        }
        self._path += "/" + self._call("", capabilities={"alwaysMatch": wanted})["sessionId"]

    def _call(self, command, method="POST", **fields):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=120)) as link:
            link.request(method, self._path + command, json.dumps(fields))
            reply = link.getresponse()
            value = json.load(reply)["value"]
        assert reply.status == 200, value
        return value

    def _element(self, xpath):
        (element,) = self._call("/element", using="xpath", value=xpath).values()
        return f"/element/{element}"

    def open(self, url):
        self._call("/url", url=url)

    def resize(self, width, height):
        self._call("/window/rect", width=width, height=height)

    def click(self, xpath):
        self._call(f"{self._element(xpath)}/click")

    def type(self, text):
        """Press these keys, wherever the focus is."""
        actions = []
        for key in text:
            actions.append({"type": "keyDown", "value": key})
            if key not in (SHIFT, CONTROL):
                actions.append({"type": "keyUp", "value": key})
        self._call("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])
        self._call("/actions", "DELETE")

    def wait_for(self, xpath):
        self._element(xpath)

    def text(self):
        return self._call("/execute/sync", script="return document.body.innerText", args=[])

    def see(self, text):
        until(lambda: text in self.text(), self.text)

    def close(self):
        self._call("", "DELETE")


@contextmanager
def firefox(scratch):
    programs = fetch.folder("firefox")
    log = scratch.root / "geckodriver.log"
    # With this variable, Firefox stops rather than connect to another machine.
    env = scratch.environ({"MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1"})
    command = [programs / "geckodriver", "--port=0", "--websocket-port=0"]
    with ExitStack() as stack:
        output = stack.enter_context(log.open("w"))
        driver = stack.enter_context(
            subprocess.Popen(command, env=env, stdout=output, stderr=output, process_group=0)
        )
        stack.callback(os.killpg, driver.pid, signal.SIGKILL)
        port = until(lambda: re.search(r"Listening on \S+:(\d+)\n", log.read_text()), log.read_text)
        yield stack.enter_context(closing(Firefox(int(port[1]), programs / "FirefoxApp/firefox")))
