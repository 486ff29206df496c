"""Turns records into JSON and back, so that no stored value is ever lost in silence.

A record's fields are stored under their own names. After a release, any change to them needs a
new VERSION, and a step in `_MIGRATIONS` that brings the version before it up to date.
"""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import cache
from typing import Any, TypeVar

from pydantic import TypeAdapter

from protocol.errors import TurnError

VERSION = 2
T = TypeVar("T")

# By the version that each starts from. Version 2 only added fields, which take their defaults.
_MIGRATIONS: dict[int, Callable[[dict[str, Any]], dict[str, Any]]] = {1: dict}
_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)


def dump(record: object) -> dict[str, Any]:
    """Return a copy for `json.dumps`. Pydantic's JSON would refuse a name that is not UTF-8."""
    return {"version": VERSION, **_plain(record)}


def load(kind: type[T], stored: dict[str, Any]) -> T:
    """Read a record of any version up to this one.

    Raise TurnError if this release would lose or invent a value. A damaged record raises
    ValueError, KeyError or TypeError.
    """
    fields = {**stored}
    version = fields.pop("version")
    if version != VERSION and version not in _MIGRATIONS:
        raise TurnError(f"a record has version {version}; upgrade code-preview")
    for step in range(version, VERSION):
        fields = _MIGRATIONS[step](fields)
    record: T = _adapter(kind).validate_python(fields)
    _compare(fields, record, is_whole=version == VERSION)
    return record


def _fields(record: Any) -> dict[str, Any]:
    return {name: getattr(record, name) for name in record.__dataclass_fields__}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    fields = value if isinstance(value, dict) else _fields(value)
    # This may run in a thread while the record changes, and a copy is made in one step.
    return {name: _plain(each) for name, each in fields.copy().items()}


def _compare(stored: Any, loaded: Any, *, is_whole: bool) -> None:
    """Check that each stored field was read and, if `is_whole`, that none took its default."""
    if is_dataclass(loaded):
        loaded = _fields(loaded)
        if unknown := sorted(stored.keys() - loaded.keys()):
            raise TurnError(f"a record has the unknown field {unknown[0]!r}; upgrade code-preview")
        if is_whole and (missing := sorted(loaded.keys() - stored.keys())):
            raise TurnError(f"a record lacks the field {missing[0]!r}")
    if isinstance(loaded, dict):
        for name, value in stored.items():
            _compare(value, loaded[name], is_whole=is_whole)
    elif isinstance(loaded, list | tuple):
        for value, read in zip(stored, loaded, strict=True):
            _compare(value, read, is_whole=is_whole)
