"""Tells OpenCode's major versions apart. Both have the same command."""

import re
import subprocess
from functools import cache

_SECONDS = 60


@cache
def major(program: str) -> int:
    """Ask the program, since its path may be a shim that chooses. One that does not say is 1."""
    try:
        done = subprocess.run(
            [program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        # The launch itself will say what is wrong with it.
        return 1
    found = re.search(rb"^(?:opencode v)?(\d+)\.\d+\.\d+", done.stdout, re.MULTILINE)
    return max(int(found[1]), 1) if found else 1
