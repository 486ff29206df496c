"""Finds the user's Neovims, talks to them, and makes them reviewers."""

import os
from pathlib import Path

OLDEST_NEOVIM = (0, 9, 5)
RUNTIME = Path(__file__).resolve().parent / "runtime"


def addresses_in_environment() -> list[str]:
    return [value for name in ("NVIM", "NVIM_LISTEN_ADDRESS") if (value := os.environ.get(name))]
