"""Opens an address in the user's browser."""

import os
import subprocess
import sys

_SECONDS = 3
_OPEN = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.stdin.read()))"


def show(url: str) -> bool:
    """Return whether a browser was started."""
    # Without TERM, Python offers no browser that would take over the terminal.
    environment = {name: value for name, value in os.environ.items() if name != "TERM"}
    # It gets its own process, since webbrowser waits until a browser named by $BROWSER closes.
    opener = subprocess.Popen(
        [sys.executable, "-I", "-c", _OPEN],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        opener.communicate(url.encode(), timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        return True
    return opener.returncode == 0
