"""What the Python that `forked` forks has imported: all that a daemon would load first."""

import gc
import importlib

for name in (
    "filelock",
    "server.agents.claude.ide.endpoint",
    "server.cli.parsing",
    "server.daemon",
    "server.edits.shell",
    "server.system.logs",
    "tests.support.forked",
):
    importlib.import_module(name)

# A collection writes to each object that it visits, so every fork would copy these pages.
gc.freeze()
