"""The environment of a session that is started on the page.

The daemon's own is that of whichever project started it, keys and all. So a session gets what a new
terminal would: the little that says who the user is, and what their login shell makes of that.
"""

import asyncio
import json
import os
import shlex
import sys
import tempfile
from pathlib import Path

from protocol.errors import SessionError

_OF_THE_USER = ("HOME", "USER", "LOGNAME", "SHELL", "LANG", "TZ", "TMPDIR")
_OF_THE_DESKTOP = ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS")
_PREFIXES = ("LC_", "XDG_")
# `session start` finds this daemon and its settings by these, so the shell may not change them.
_OURS = ("HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME")
_SECONDS = 10
# A shell's start-up files may print too, so the environment stands between two NULs.
_PRINT = "import json, os; print(chr(0) + json.dumps(dict(os.environ)) + chr(0))"


async def of_new_terminal(folder: Path) -> dict[str, str]:
    """Run the user's login shell in `folder`, and return the environment that it sets up."""
    seed = {
        name: value
        for name, value in os.environ.items()
        if name in (*_OF_THE_USER, *_OF_THE_DESKTOP) or name.startswith(_PREFIXES)
    }
    shell = seed.get("SHELL") or "/bin/sh"
    # Most people set PATH and keys in files that only an interactive shell reads. But those files
    # may need a terminal, as when they start tmux.
    for options in (["-l", "-i"], ["-l"]):
        if found := await _ask([shell, *options], folder, {**seed, "PATH": os.defpath}):
            kept = {name: value for name, value in found.items() if name not in _OURS}
            return kept | {name: seed[name] for name in _OURS if name in seed}
    raise SessionError(f"{shell} did not start as a login shell within {_SECONDS} seconds")


async def _ask(shell: list[str], folder: Path, seed: dict[str, str]) -> dict[str, str] | None:
    # A pipe would stay open for as long as anything that the start-up files leave running.
    with tempfile.TemporaryFile() as output:
        process = await asyncio.create_subprocess_exec(
            *(*shell, "-c", shlex.join([sys.executable, "-I", "-S", "-c", _PRINT])),
            cwd=folder,
            env=seed,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=output,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            await asyncio.wait_for(process.wait(), _SECONDS)
        except TimeoutError:
            return None
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        output.seek(0)
        pieces = output.read().split(b"\0")
    return dict(json.loads(pieces[-2])) if len(pieces) > 2 else None
