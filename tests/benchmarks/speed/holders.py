"""Sessions, kept by our holders and by a tmux server of the benchmark's own."""

import json
import os
import shutil
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil

from tests.benchmarks.speed.contestants import Ours
from tests.benchmarks.speed.editor import AFTERMATH, Timed, memory
from tests.benchmarks.speed.texts import Case
from tests.support.detached import holders
from tests.support.review import settings
from tests.support.sessions import start_fields
from tests.support.waiting import until
from tools import fetch

SIZE, SESSIONS = (120, 40), 20
_STATUSLINE = """
local began = vim.loop.hrtime()
for _ = 1, 1000 do require("code_preview").status() end
return (vim.loop.hrtime() - began) / 1e12
"""


def _lines(count):
    """Full rows, with eight changes of colour in each."""
    return "".join(
        "".join(f"\x1b[3{colour}mline {number:07} " for colour in range(8))
        + "\x1b[0m"
        + "." * 12
        + "\n"
        for number in range(count)
    )


def _median_time(action, runs=21):
    times = []
    for _ in range(runs):
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


class _Watcher(Timed):
    is_flooded = False

    def fed(self):
        # Reading the screen after every piece of a flood would be most of what is measured.
        if not self.is_flooded or self.raw.find(b"END", -5000) >= 0:
            super().fed()


class Holder:
    """Each has a daemon and a Neovim, so that the two are alike but for who holds the sessions."""

    settling = 5
    sessions = SESSIONS
    attachments = 3

    def __init__(self, stack):
        self.stack, self.review = stack, Ours(stack)
        self.scratch = self.review.world.scratch

    def attach(self, name, marker):
        where = {"cwd": self.scratch.workspace, "env": self.scratch.environ(), "size": SIZE}
        terminal = _Watcher(self.attaching(name), wanted=lambda screen: marker in screen, **where)
        terminal.time_taken()
        return closing(terminal)

    def output(self, lines):
        self.scratch.file("flood", _lines(lines))
        go, done = self.scratch.workspace / "go", self.scratch.workspace / "done"
        os.mkfifo(go)
        os.mkfifo(done)
        self.start("output", "cat go flood; : >done; echo ready; cat go flood; echo END; cat")
        detached = _median_time(lambda: (go.write_text(""), done.read_text()), 1)
        with self.attach("output", "ready") as terminal:
            time.sleep(AFTERMATH)
            terminal.is_flooded = True
            attached = terminal.time_until(lambda text: "END" in text, lambda: go.write_text(""))
        return {"Output, detached": detached, "Output, attached": attached}

    def echo(self):
        self.start("echo", "stty raw -echo; echo ready; cat")
        word, times = "qwertyuiop" * 5, []
        with self.attach("echo", "ready") as terminal:
            time.sleep(AFTERMATH)
            for count, letter in enumerate(word, 1):
                typed = word[:count]
                times.append(
                    terminal.time_until(
                        lambda s, t=typed: t in s, lambda k=letter: terminal.type(k)
                    )
                )
                time.sleep(0.02)
        return {"Key echo": statistics.median(times)}

    def fill(self, name):
        self.start(name, "cat history; echo END; cat")
        until(lambda: "END" in self.screen(name))

    def reattach(self):
        self.fill("full")
        with self.attach("full", "END") as terminal:
            figures = {"Reattaching, by command": terminal.time_taken()}
        runs = [self.attach_in_neovim("full") for _ in range(self.attachments)]
        return figures | {name: statistics.median(run[name] for run in runs) for name in runs[0]}

    def attach_in_neovim(self, name):
        nvim, keys = self.review.nvim, self.attaching_in_neovim(name)
        with nvim.freezes() as freezes:
            time.sleep(AFTERMATH)
            seconds = nvim.time_until(lambda screen: "END" in screen, lambda: nvim.type(keys))
            time.sleep(1)
            # Asking is work for Neovim too, so it begins only when the history should be there.
            nvim.wait_for(f"vim.fn.line('$') >= {self.rows_in_neovim}")
            time.sleep(AFTERMATH)
        nvim.keys(r"<C-\><C-n>")
        nvim.clear()
        nvim.see_no("END")
        return {"Reattaching, in Neovim": seconds, "freeze": max(freezes)}

    def settled_memory(self):
        time.sleep(self.settling)
        return memory(self.pid, *(each.pid for each in self.keepers()))

    def wake_ups(self):
        def switches():
            return sum(sum(each.num_ctx_switches()) for each in keepers)

        keepers = self.keepers() or [psutil.Process(self.pid)]
        before = switches()
        time.sleep(self.settling)
        return switches() - before

    def keepers(self):
        """The processes that keep the sessions, if the server itself does not."""
        return holders(self.scratch)

    def measure(self, flood_lines=150_000):
        self.scratch.file("history", _lines(10_000))
        self.fill("0")
        figures = {"One state, on the socket": self.read_states(["0"])}
        before = self.settled_memory()
        names = list(map(str, range(self.sessions)))
        for name in names[1:]:
            self.fill(name)
        figures["memory"] = (self.settled_memory() - before) / (self.sessions - 1)
        figures["wake-ups"] = self.wake_ups()
        figures["20 states, on the socket"] = self.read_states(names)
        return figures | self.echo() | self.reattach() | self.output(flood_lines)


class Daemon(Holder):
    rows_in_neovim = 9_000

    def __init__(self, stack):
        super().__init__(stack)
        self._daemon = self.review.daemon
        self.pid = self._daemon.process.pid

    def start(self, name, script):
        fields = start_fields(self.scratch, ["sh", "-c", script], SIZE, name=name)
        assert "result" in self._daemon.call("session/start", **fields)

    def attaching(self, name):
        return [Path(sys.executable).with_name("code-preview"), "session", "attach", name]

    def attaching_in_neovim(self, name):
        self.review.nvim.lua(settings(agent={"percent": 75}))
        return f":CodePreview agent {name}\r"

    def screen(self, name):
        return self._daemon.call("session/tail", name=name)["result"]["text"]

    def read_states(self, names):
        record = json.loads((self.scratch.state / "daemon.json").read_text())
        with socket.socket(socket.AF_UNIX) as link, link.makefile("rb") as replies:
            link.connect(record["address"])

            def call(method, **params):
                request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
                link.sendall(json.dumps(request).encode() + b"\n")
                return json.loads(replies.readline())["result"]

            call("hello", token=record["token"])
            assert [each["name"] for each in call("session/list")["sessions"]] == names
            return _median_time(lambda: call("session/list"), 201)

    def measure(self, *arguments):
        figures = super().measure(*arguments)
        return figures | {"20 states, in the statusline": self.review.nvim.lua(_STATUSLINE)}

    def drawing(self, samples):
        for load in ("calm", "flooded"):
            if load == "flooded":
                self.start("flood", "while cat history; do :; done")
            for case in [Case(200), Case(5_000)] * 3:
                samples.add(load, case, self.review.run(case))


class Tmux(Holder):
    # It sends only the screen.
    rows_in_neovim = 1

    def __init__(self, stack):
        super().__init__(stack)
        program = shutil.which("tmux") or str(fetch.folder("tmux") / "tmux")
        options = "set -g history-limit 10000\nset -g status off\nset -g default-shell /bin/sh\n"
        self.scratch.file("tmux.conf", options)
        self._command = [program, "-u", "-S", "tmux.socket", "-f", "tmux.conf"]
        self.pid = int(
            self._run("start", ";", "set", "exit-empty", "off", ";", "display", "-p", "#{pid}")
        )
        stack.callback(psutil.Process(self.pid).terminate)

    def _run(self, *words):
        where = {"cwd": self.scratch.workspace, "env": self.scratch.environ()}
        return subprocess.check_output([*self._command, *words], **where, text=True)

    def start(self, name, script):
        self._run("new", "-d", "-s", name, "-x", str(SIZE[0]), "-y", str(SIZE[1]), script)

    def attaching(self, name):
        return [*self._command, "attach", "-t", f"={name}"]

    def attaching_in_neovim(self, name):
        return f":botright 120vsplit | terminal {' '.join(self.attaching(name))}\r"

    def screen(self, name):
        return self._run("capture-pane", "-p", "-t", f"={name}:")

    def read_states(self, names):
        return _median_time(lambda: list(map(self.screen, names)), 5)


def measure(samples):
    with ExitStack() as stack:
        samples.add("tmux", "held", Tmux(stack).measure())
    with ExitStack() as stack:
        ours = Daemon(stack)
        samples.add("ours", "held", ours.measure())
        ours.drawing(samples)
