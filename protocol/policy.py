"""The user's policy, as it is named in config.toml and on every wire."""

from typing import Literal

Gate = Literal["always", "agent"]
