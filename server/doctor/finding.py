"""What a check says about one link."""

from dataclasses import dataclass
from typing import Literal

RESTART = "Restart the daemon: `code-preview stop`, then `code-preview run claude`."


@dataclass(frozen=True)
class Finding:
    # A note does not keep the edits of `run` from reaching Neovim.
    state: Literal["ok", "note", "broken"]
    link: str
    text: str
    remedy: str | None = None
