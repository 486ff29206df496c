"""Printing. Text from agents and files passes through `plain`, so it cannot drive the terminal."""

import os
import re
import sys
from collections.abc import Callable

# Loading typing would slow down attaching.
TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse

# What each group's add_commands() gets: the add_parser of the subcommands.
AddCommand = Callable[..., "argparse.ArgumentParser"]

# Controls other than tab, characters that reorder or hide text, and undecodable bytes.
_UNSAFE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff]"
)
_COLOURS = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# A diff line's colour, by its first character.
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def plain(text: str) -> str:
    """Make one line safe to print."""
    return _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def say(text: str = "", colour: str | None = None) -> None:
    line = plain(text)
    if colour and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        line = f"\x1b[{_COLOURS[colour]}m{line}\x1b[0m"
    print(line)


def warn(text: str) -> None:
    print(f"code-preview: {plain(text)}", file=sys.stderr)


def confirm(question: str) -> bool:
    sys.stdout.flush()
    print(f"{plain(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
