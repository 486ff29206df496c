"""Keeps the copy of the hook that installed commands run.

The package's own folder moves when Python is upgraded, and the copy does not.
"""

from pathlib import Path

from server import hook
from server.install.wiring import hook_file
from server.system import paths

# It is read now, since the package may have moved by the time that the copy is needed again.
_TEXT = Path(hook.__file__).read_text(encoding="utf-8")


def write() -> None:
    """Each daemon does this, so the copy always speaks to the daemon that is running."""
    paths.write_private(hook_file(), _TEXT)


def refresh() -> None:
    """Write the copy, unless that of a daemon is there: it may be of another version."""
    if not (hook_file().exists() and hook_file().with_name(hook.CONTACT_FILE).exists()):
        write()
