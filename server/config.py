"""config.toml: the user's policy. How things look is set in Neovim.

A mistake in the file never loosens anything. `load` refuses a wrong value, and `despite_mistakes`
gives the policy that applies until it is corrected.
"""

import difflib
import re
import tomllib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any

from pathspec import GitIgnoreSpec
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StrictBool,
    TypeAdapter,
    ValidationError,
)

from protocol.base import describe
from protocol.errors import CallError
from protocol.policy import Gate

FORMAT = 1
_KEYS = (
    *("gate", "skip", "wait_for_reviewer", "record_turns", "history_days", "history_mib"),
    *("notify_command", "notify_after_seconds", "version"),
)
# A line's key and the first word of its value, whether or not the file is valid TOML.
_LINE = re.compile(r"""^[ \t]*(?:["'](?=.*=))?([\w-]+)["']?[ \t=:]*(\w*)""", re.MULTILINE)


class ConfigError(CallError):
    """A file or a flag of the user's cannot be used as it is."""


def _lower_case(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _valid_globs(globs: list[str]) -> list[str]:
    GitIgnoreSpec.from_lines(globs)
    return globs


_Count = Annotated[int, Field(strict=True, ge=1)]


@dataclass(frozen=True)
class Config:
    """The keys of config.toml with their defaults, and what was noticed while reading them."""

    gate: Annotated[Gate, BeforeValidator(_lower_case)] = "always"
    # Globs of the files that are left to the agent's own flow.
    skip: Annotated[list[str], AfterValidator(_valid_globs)] = field(default_factory=list)
    record_turns: StrictBool = True
    history_days: _Count = 14
    # The limit for each workspace.
    history_mib: _Count = 512
    # Edits wait even when their turn has had no reviewer.
    wait_for_reviewer: StrictBool = False
    # None means the desktop, and an empty list nowhere.
    notify_command: list[str] | None = None
    notify_after_seconds: Annotated[float, Field(strict=True, ge=0, allow_inf_nan=False)] = 10
    version: _Count = FORMAT
    warnings: tuple[str, ...] = ()
    # Whether an ignored key looks like a known one, whose default may then not be what was meant.
    has_typo: bool = False
    # The globs when the turn began, if they have changed since. A file must match these too.
    earlier_skip: list[str] | None = None

    def skips(self, path: Path, folder: Path | None) -> bool:
        """Match as a .gitignore in the agent's folder does. Outside it, only the name counts."""
        inside = folder and path.is_relative_to(folder)
        name = path.relative_to(folder).as_posix() if folder and inside else f"-/{path.name}"
        lists = [self.skip] if self.earlier_skip is None else [self.skip, self.earlier_skip]
        return all(GitIgnoreSpec.from_lines(globs).match_file(name) for globs in lists)


_CONFIG = TypeAdapter(Config)


def load(path: Path) -> Config:
    """Read the file, which is optional. Raise ConfigError if it cannot be used as it is."""
    text = _read(path)
    try:
        fields = tomllib.loads(text)
        _refuse_later_format(path, fields)
        valid = {key: fields[key] for key in _KEYS if key in fields}
        config = _CONFIG.validate_python(valid)
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path} is not valid TOML: {error}") from None
    except ValidationError as error:
        raise ConfigError(f"{path}: {describe(error)}") from None
    unknown = [key for key in fields if key not in _KEYS]
    known = ", ".join(_KEYS)
    warnings = [f"{path}: unknown key {key!r} is ignored; it takes {known}" for key in unknown]
    if config.record_turns and _objects_to_recording(text):
        config = replace(config, record_turns=False)
        warnings.append(
            f"{path}: no turns are recorded, as a line seems to mean record_turns = false"
        )
    return replace(
        config,
        warnings=tuple(warnings),
        has_typo=any(_meant_key(key) for key, _ in _LINE.findall(text) if key not in valid),
    )


def despite_mistakes(path: Path) -> Config:
    """The policy for a file that `load` refuses: review every edit, and record only if allowed."""
    try:
        text = _read(path)
    except ConfigError:
        # A file that cannot be read at all may forbid recording.
        return Config(record_turns=False)
    return Config(
        record_turns=not _objects_to_recording(text),
        wait_for_reviewer=_departs_from(text, "wait_for_reviewer", "false"),
    )


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        return ""
    except OSError as error:
        raise ConfigError(f"{path} is unreadable: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path} is not UTF-8 (at byte {error.start}); save it so") from None


def _refuse_later_format(path: Path, fields: dict[str, Any]) -> None:
    """This comes before the other checks, since a later format may give the keys new values."""
    if isinstance(version := fields.get("version"), int) and version > FORMAT:
        raise ConfigError(
            f"{path} has version {version}, and this code-preview reads only version {FORMAT}; "
            "upgrade code-preview"
        )


def _meant_key(written: str) -> str | None:
    return next(iter(difflib.get_close_matches(written.lower(), _KEYS, cutoff=0.7)), None)


def _objects_to_recording(text: str) -> bool:
    """Recording is the default, so a line about it that does not say `true` means to stop it."""
    return _departs_from(text, "record_turns", "true")


def _departs_from(text: str, meant: str, default: str) -> bool:
    return any(_meant_key(key) == meant and value != default for key, value in _LINE.findall(text))
