import json
import os
import re
import shutil
import socket
import sys
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

from protocol import viewer as wire
from tests.support.daemon import control
from tests.support.scratch import COMMAND
from tests.support.terminal import with_history
from tests.support.waiting import PATIENCE, until

PROGRAMS = Path(__file__).parent / "programs"
PAINTED = b"\x1b[?2026l"
REPAINTER = [sys.executable, "-I", "-S", PROGRAMS / "repainter.py"]


def faults(text, total):
    counts = Counter(re.findall(r"w(\d{5})\.", re.sub(r"\s", "", text)))
    lost = sum(f"{number:05}" not in counts for number in range(total))
    return {"doubled": counts.total() - len(counts), "lost": lost}


def start_fields(scratch, command, size=(80, 24), env=None, **fields):
    words = list(map(str, command))
    return {
        "command": words,
        "program": shutil.which(words[0]) or words[0],
        "arguments": words,
        "folder": str(scratch.workspace),
        "environment": scratch.environ(env),
        "columns": size[0],
        "rows": size[1],
        **fields,
    }


class Named:
    """A session that exists."""

    def __init__(self, world, name):
        self.world, self.name = world, name

    def call(self, method, **params):
        return control(self.world.scratch, f"session/{method}", name=self.name, **params)

    def tail(self, *, history=False):
        return self.call("tail", history=history)["result"]["text"]

    def see(self, pattern, timeout=PATIENCE):
        return until(lambda: re.search(pattern, self.tail(), re.MULTILINE), self.tail, timeout)

    def summary(self):
        listed = control(self.world.scratch, "session/list")["result"]["sessions"]
        return next(each for each in listed if each["name"] == self.name)

    def wait_for(self, **fields):
        until(
            lambda: fields.items() <= self.summary().items(), lambda: (self.summary(), self.tail())
        )

    def wait_for_size(self, size):
        self.wait_for(columns=size[0], rows=size[1])

    def resize_in(self, terminal, size):
        """Resize the one attached terminal that decides the size, and wait for its repaint."""
        before = len(terminal.raw)
        terminal.resize(size)
        self.wait_for_size(size)
        until(lambda: PAINTED in terminal.raw[before:], terminal.screen)

    def view(self, size=(80, 24), **options):
        return self.world.enter_context(
            closing(Viewer(self.world.scratch, self.name, size, **options))
        )

    def attach(self, *options, size=(80, 24)):
        terminal = self.world.terminal(
            [*COMMAND, "session", "attach", *options, self.name], size=size
        )
        until(lambda: PAINTED in terminal.raw, terminal.screen)
        return terminal


class Held(Named):
    """A new session. Without a command it holds a puppet, which writes what it is told to."""

    def __init__(self, world, daemon, *command, **options):
        self._folder = Path(tempfile.mkdtemp(dir=world.scratch.tmp))
        os.mkfifo(self._folder / "orders")
        puppet = [sys.executable, "-I", "-S", PROGRAMS / "puppet.py", self._folder]
        reply = daemon.call(
            "session/start", **start_fields(world.scratch, command or puppet, **options)
        )
        assert "result" in reply, reply
        super().__init__(world, reply["result"]["name"])
        self.pid = reply["result"]["pid"]
        if not command:
            until((self._folder / "keys").exists, self.tail)

    def write(self, text):
        (self._folder / "orders").write_bytes(text if isinstance(text, bytes) else text.encode())

    def heard(self):
        return (self._folder / "keys").read_bytes()

    def wait_for_keys(self, keys):
        until(lambda: self.heard() == keys, lambda: self.heard()[-300:])

    def sizes(self):
        """One for each SIGWINCH."""
        return (self._folder / "sizes").read_text().split()


class Viewer:
    """One on the socket itself. It reads only while it is asked something."""

    def __init__(self, scratch, name, size, editor=""):
        record = json.loads((scratch.state / "daemon.json").read_text())
        self._link = socket.socket(socket.AF_UNIX)
        self._link.connect(record["address"])
        self._link.sendall(wire.ViewerHeader(name, editor).line(record["token"]))
        self._received, self.raw, self.ending = bytearray(), bytearray(), None
        self.grid, self.resets = with_history(size), 0
        self.resize(size)

    def send(self, kind, payload=b""):
        self._link.sendall(wire.frame(kind, payload))

    def resize(self, size):
        self.size = size
        self.grid.resize(*size)
        self.send(wire.SIZE, b"%d %d" % size)

    def read(self):
        try:
            while data := self._link.recv(1 << 20, socket.MSG_DONTWAIT):
                self._received += data
        except (BlockingIOError, ConnectionResetError):
            pass
        for kind, payload in wire.take_frames(self._received):
            if kind == wire.OUTPUT:
                self.raw += payload
                self.grid.feed(payload)
            elif kind == wire.RESET:
                self.grid, self.resets = with_history(self.size), self.resets + 1
            elif kind != wire.NAME:
                self.ending = kind, payload.decode()
        return self

    def wait_until_painted(self):
        """A glimpse of the screen can come before that."""
        until(lambda: PAINTED in self.read().raw, self.screen)

    def screen(self):
        return self.read().grid.text()

    def contents(self):
        return self.read().grid.contents()

    def see(self, pattern):
        return until(lambda: re.search(pattern, self.screen(), re.MULTILINE), self.screen)

    def close(self):
        self._link.close()
