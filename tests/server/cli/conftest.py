import os
import sys

import pytest

from tests.support.detached import stop_daemon

# Tells what it was started with. It is no agent: those run in tests/agents.
_REPORTER = """\
import json, os, sys
print(json.dumps({"arguments": sys.argv[1:], "environment": dict(os.environ), "pid": os.getpid()}))
"""


@pytest.fixture
def programs(world, scratch):
    """A folder, first on PATH, whose `claude` prints its arguments and environment."""
    folder = scratch.folder("bin")
    reporter = scratch.file(folder / "report.py", _REPORTER)
    script = f'#!/bin/sh\nexec "{sys.executable}" -I "{reporter}" "$@"\n'
    scratch.file(folder / "claude", script).chmod(0o755)
    scratch.env["PATH"] = f"{folder}{os.pathsep}{os.defpath}"
    world.callback(stop_daemon, scratch)
    return folder
