"""The web page, which is a reviewer and a viewer of sessions. `page/` is the source of `static/`.

1. `endpoint` listens once somebody has asked for the address, and `http` serves the files.
2. The page opens a WebSocket and proves that it has the token (`access`).
3. `pages` then sends it an overview after each change, and `methods` takes its calls.
4. Each terminal on the page has a WebSocket of its own (`viewing`).

`reviewer` is all that the rest of the daemon sees.
"""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
IS_OPEN = "Edits go to the open page."
MISSING = (
    "The web page was left out of this installation, as npm was missing or failed when it was "
    "built. Install Node.js 20 or later with npm, then install code-preview again"
)


def is_built() -> bool:
    return (STATIC / "index.html").exists()
