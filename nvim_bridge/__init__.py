"""Finds the user's Neovims, talks to them, and makes them reviewers."""

import os

OLDEST_NEOVIM = (0, 9, 5)


def addresses_in_environment() -> list[str]:
    return [value for name in ("NVIM", "NVIM_LISTEN_ADDRESS") if (value := os.environ.get(name))]
