"""config.toml: the user's policy. How things look is set in Neovim."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from protocol.errors import CallError
from protocol.policy import Gate

FORMAT = 1
_KEYS = ("gate", "skip", "record_turns", "history_days", "history_mib", "version")


class ConfigError(CallError):
    """A file or a flag of the user's cannot be used as it is."""


@dataclass(frozen=True)
class Config:
    gate: Gate = "always"
    warnings: tuple[str, ...] = ()
    # Globs of the files that are left to the agent's own flow.
    skip: tuple[str, ...] = ()
    record_turns: bool = True
    history_days: int = 14
    # For each workspace.
    history_mib: int = 512

    def skips(self, path: Path, folder: Path | None) -> bool:
        """Globs read as in a .gitignore in the agent's folder. Elsewhere only names match."""
        if not self.skip:
            return False
        from pathspec import GitIgnoreSpec

        inside = folder and path.is_relative_to(folder)
        name = path.relative_to(folder).as_posix() if folder and inside else f"-/{path.name}"
        return GitIgnoreSpec.from_lines(self.skip).match_file(name)


def load(path: Path) -> Config:
    fields = _read(path)
    # First, since a newer format may give the other keys new values.
    _check_version(path, _count(path, "version", fields.get("version", FORMAT)))
    gate = fields.get("gate", Config.gate)
    if gate not in get_args(Gate):
        raise ConfigError(f'{path}: gate must be "always" or "agent", not {gate!r}')
    unknown = [key for key in fields if key not in _KEYS]
    known = ", ".join(_KEYS)
    warnings = tuple(f"{path}: unknown key {key!r} is ignored; it takes {known}" for key in unknown)
    if not isinstance(record := fields.get("record_turns", Config.record_turns), bool):
        raise ConfigError(f"{path}: record_turns must be true or false, not {record!r}")
    days = _count(path, "history_days", fields.get("history_days", Config.history_days))
    mib = _count(path, "history_mib", fields.get("history_mib", Config.history_mib))
    return Config(gate, warnings, _globs(path, fields.get("skip", [])), record, days, mib)


def _count(path: Path, key: str, value: object) -> int:
    if type(value) is not int or value < 1:
        raise ConfigError(f"{path}: {key} must be a whole number from 1 up, not {value!r}")
    return value


def _globs(path: Path, globs: object) -> tuple[str, ...]:
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        raise ConfigError(f'{path}: skip must be a list of globs, such as ["*.lock"]')
    if globs:
        from pathspec import GitIgnoreSpec

        try:
            GitIgnoreSpec.from_lines(globs)
        except ValueError as error:
            raise ConfigError(f"{path}: skip: {error}") from None
    return tuple(globs)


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


def _check_version(path: Path, version: int) -> None:
    if version > FORMAT:
        raise ConfigError(
            f"{path} has version {version}, and this code-preview reads only version {FORMAT}; "
            "upgrade code-preview"
        )
