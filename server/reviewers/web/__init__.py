"""The web page: one more reviewer and one more viewer. `page/` is the source of `static/`."""

from pathlib import Path

STATIC = Path(__file__).with_name("static")
MISSING = (
    "The web page was left out of this installation, as npm was missing or failed when it was "
    "built. Install Node.js 20 or later with npm, then install code-preview again"
)


def is_built() -> bool:
    return (STATIC / "index.html").exists()
