"""Where the program's files live."""

import os
import sys
from itertools import takewhile
from pathlib import Path

from server.system import state_home

NAME = state_home.NAME
# The copy of server/hook.py in the state folder. Installed wiring runs it by this name.
HOOK_COPY = "code-preview-hook.py"
# How we run ourselves. It has -I, since a project may have packages with our top-level names.
OWN_COMMAND = (sys.executable, "-I", "-m", "server")


def state_folder() -> Path:
    return Path(state_home.folder())


def config_file() -> Path:
    import platformdirs

    return platformdirs.user_config_path(NAME, appauthor=False) / "config.toml"


def record_file() -> Path:
    return state_folder() / "daemon.json"


def log_file() -> Path:
    return state_folder() / "daemon.log"


def holders_log_file() -> Path:
    return state_folder() / "holders.log"


def holders_folder() -> Path:
    return state_folder() / "holders"


def holder_sockets() -> list[Path]:
    """One for each holder that runs, or that was killed since a daemon last looked."""
    return [path for path in holders_folder().glob("*") if path.is_socket()]


def write_private(
    path: Path, content: str | bytes, mode: int = 0o600, *, durable: bool = False
) -> None:
    """Replace a file in one step, with one that only this user can read."""
    import tempfile

    # With parents=True, only the innermost folder would be private.
    for folder in reversed([*takewhile(lambda each: not each.exists(), path.parents)]):
        folder.mkdir(mode=0o700, exist_ok=True)
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content.encode() if isinstance(content, str) else content)
            if durable:
                file.flush()
                os.fsync(handle)
        Path(name).chmod(mode)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
