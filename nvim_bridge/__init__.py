"""Finds the user's Neovims, talks to them, and makes them reviewers.

1. `discovery` lists the addresses that may be Neovims', and `watching` says when to list again.
2. `editors` opens a `connection` to each, and `attach` loads the Lua of runtime/ into it. A Neovim
   with no UI is left alone, as is one that `messages` finds was started as $EDITOR. Those are only
   ever asked for their unsaved files, by `unattached`.
3. `bridge` is what the daemon calls. It gives each preview to the Neovim that `routing` chooses.
4. `editor` keeps what one Neovim should show, and sends it the difference. The Lua reports what
   the user did, and never holds an agent's call, so a busy or dead Neovim cannot lose one.

Nothing here imports `server`.
"""

import os
from pathlib import Path

OLDEST_NEOVIM = (0, 9, 5)
RUNTIME = Path(__file__).resolve().parent / "runtime"


def addresses_in_environment() -> list[str]:
    """The Neovim that this process was started from, if any."""
    return [value for name in ("NVIM", "NVIM_LISTEN_ADDRESS") if (value := os.environ.get(name))]
