"""Keeps the copy of the hook that installed commands run."""

from pathlib import Path

from server import hook
from server.install.wiring import hook_file
from server.system import paths


def refresh() -> None:
    """The package's own folder moves when Python is upgraded, and the copy does not."""
    text = Path(hook.__file__).read_text(encoding="utf-8")
    if not hook_file().exists() or hook_file().read_bytes() != text.encode():
        paths.write_private(hook_file(), text)
