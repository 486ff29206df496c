"""Runs the program in a fork of a Python that has imported it.

Importing is most of what a daemon's start costs, and about a thousand tests start one.
"""

import multiprocessing
import os
import sys
import tempfile

from server import cli

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["server.daemon", "server.system.logs", "filelock", __name__])


def _run(arguments, cwd, env, output):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    file = os.open(output, os.O_WRONLY | os.O_APPEND)
    os.dup2(file, 1)
    os.dup2(file, 2)
    sys.exit(cli.main(arguments))


class Forked:
    """As much of Popen as the tests use."""

    def __init__(self, arguments, *, cwd, env, output):
        self._process = _context.Process(target=_run, args=(arguments, cwd, env, output))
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
