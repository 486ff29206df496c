import json
import signal
import socket
import subprocess
import sys

from tests.support.forked import Forked
from tests.support.scratch import COMMAND
from tests.support.waiting import until


def control(scratch, method, **params):
    """One call on the control socket: the command line's route, without starting a Python."""
    record = json.loads((scratch.state / "daemon.json").read_text())
    with socket.socket(socket.AF_UNIX) as link, link.makefile("rwb") as stream:
        link.connect(record["address"])
        for name, fields in (("hello", {"token": record["token"]}), (method, params)):
            call = {"jsonrpc": "2.0", "id": 1, "method": name, "params": fields}
            stream.write(json.dumps(call).encode() + b"\n")
            stream.flush()
            reply = json.loads(stream.readline())
    return reply


def command_with(constant, value):
    """The program's command, with a constant such as "package.module.NAME" changed."""
    module, _, name = constant.rpartition(".")
    change = f"import {module} as m; assert m.{name}; m.{name} = {value!r}"
    return [sys.executable, "-I", "-c", f"{change}; import server.__main__ as c; c.main()"]


def command_with_holders(constant, value):
    """The program's command, whose holders have a constant changed."""
    module, _, name = constant.rpartition(".")
    script = (
        "import re, server.sessions.holder.declarations as d\n"
        "import server.sessions.holder.__main__ as h\n"
        "def load(folder, load=d.load):\n"
        f"    load(folder); import {module} as m; assert m.{name}; m.{name} = {value!r}\n"
        "d.load = load; h.main()"
    )
    return command_with("server.sessions.sockets.COMMAND", [sys.executable, "-I", "-c", script])


class Daemon:
    """`code-preview serve`, in a process of its own."""

    def __init__(self, scratch, *arguments, env=None, command=COMMAND, forked=False, **popen):
        self.scratch = scratch
        self._output = scratch.root / "daemon-output"
        words = ["serve", *map(str, arguments)]
        where = {"cwd": scratch.workspace, "env": scratch.environ(env)}
        with self._output.open("ab") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self.process = (
                Forked(words, **where, output=self._output)
                if forked
                else subprocess.Popen([*command, *words], **where, **streams, **popen)
            )
        until(self._started, self.output)
        self.port = self.status()["port"]
        self.lockfile = scratch.root.joinpath(self.status()["lockfiles"][0])
        self.token = json.loads(self.lockfile.read_text())["authToken"]

    def _started(self):
        assert self.process.poll() is None, self.output()
        path = self.scratch.state / "daemon.json"
        return path.exists() and json.loads(path.read_text())["pid"] == self.process.pid

    def output(self):
        return self._output.read_text()

    def call(self, method, **params):
        return control(self.scratch, method, **params)

    def status(self):
        return self.call("status")["result"]

    def previews(self):
        return self.status()["previews"]

    def wait_for_previews(self, count):
        def listed():
            previews = self.previews()
            return len(previews) == count and [previews]

        return until(listed, self.previews)[0]

    def wait_for_editor(self, nvim):
        until(lambda: any(e["pid"] == nvim.pid for e in self.status()["editors"]), self.status)

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(20)

    def close(self):
        try:
            self.stop()
        finally:
            self.process.kill()
