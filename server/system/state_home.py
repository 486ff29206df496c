"""Names the state folder as platformdirs does, which with pathlib takes 15 ms to load."""

import os
import sys

NAME = "code-preview"
_USUAL = {"linux": "~/.local/state", "darwin": "~/Library/Application Support"}


def folder() -> str:
    if (given := os.environ.get("XDG_STATE_HOME", "")).startswith("/"):
        return f"{given}/{NAME}"
    if usual := _USUAL.get(sys.platform):
        return os.path.expanduser(f"{usual}/{NAME}")  # noqa: PTH111
    import platformdirs

    return platformdirs.user_state_dir(NAME, appauthor=False)
