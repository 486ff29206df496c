"""config.toml: the user's policy. How things look is set in Neovim."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from protocol.errors import CallError
from protocol.policy import Gate

FORMAT = 1
_KEYS = ("gate", "version")


class ConfigError(CallError):
    """A file or a flag of the user's cannot be used as it is."""


@dataclass(frozen=True)
class Config:
    gate: Gate = "always"
    warnings: tuple[str, ...] = ()


def load(path: Path) -> Config:
    fields = _read(path)
    # First, since a newer format may give the other keys new values.
    _check_version(path, fields.get("version", FORMAT))
    gate = fields.get("gate", Config.gate)
    if gate not in get_args(Gate):
        raise ConfigError(f'{path}: gate must be "always" or "agent", not {gate!r}')
    unknown = [key for key in fields if key not in _KEYS]
    known = " and ".join(_KEYS)
    return Config(
        gate, tuple(f"{path}: unknown key {key!r} is ignored; it takes {known}" for key in unknown)
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise ConfigError(f"{path} is unreadable: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 (at byte {error.start}); save it so") from None
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None


def _check_version(path: Path, version: object) -> None:
    if type(version) is not int or version < 1:
        raise ConfigError(f"{path}: version must be a whole number from 1 up, not {version!r}")
    if version > FORMAT:
        raise ConfigError(
            f"{path} has version {version}, and this code-preview reads only version {FORMAT}; "
            "upgrade code-preview"
        )
