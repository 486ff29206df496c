"""Runs the program in a fork of a Python that has imported it.

Importing is most of what a daemon or a command costs, and the tests start thousands of them.
The tests of packaging, and those that run a command in a terminal, start a new Python.
"""

import multiprocessing
import os
import sys
import tempfile
from subprocess import CompletedProcess

from server.__main__ import main

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.support.preloaded"])


def _run(arguments, cwd, env, output, errors):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    for number, file in enumerate([output, errors], 1):
        os.dup2(opened := os.open(file, os.O_WRONLY | os.O_APPEND), number)
        os.close(opened)
    sys.argv = ["code-preview", *arguments]
    sys.exit(main())


class Forked:
    """As much of Popen as the tests use."""

    def __init__(self, arguments, *, cwd, env, output, errors=None):
        given = arguments, cwd, env, output, errors or output
        self._process = _context.Process(target=_run, args=given)
        self._process.start()
        self.pid, self.kill = self._process.pid, self._process.kill

    def poll(self):
        return self._process.exitcode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def wait(self, timeout):
        self._process.join(timeout)
        assert self.poll() is not None, "The process did not end"
        return self.poll()


def run(arguments, *, cwd, env, text):
    """Run one command to its end, as `subprocess.run` would with its output captured."""
    form = {"mode": "r", "encoding": "utf-8"} if text else {"mode": "rb"}
    with (
        tempfile.NamedTemporaryFile(**form) as output,
        tempfile.NamedTemporaryFile(**form) as errors,
    ):
        process = Forked(arguments, cwd=cwd, env=env, output=output.name, errors=errors.name)
        try:
            return CompletedProcess(arguments, process.wait(60), output.read(), errors.read())
        finally:
            process.kill()
