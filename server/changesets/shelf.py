"""A private folder with one versioned JSON record for each file path."""

import hashlib
import json
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar

import structlog
from pydantic import TypeAdapter

from protocol.errors import TurnError
from server.system import paths

log = structlog.get_logger()

VERSION = 1
T = TypeVar("T")


@lru_cache(maxsize=20_000)
def key_of(path: str) -> str:
    """Return the name of the file that has this path's record."""
    return f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:24]}.json"


class Shelf(Generic[T]):
    """Stores records of one kind. A damaged one counts as absent, and a later version's is kept."""

    def __init__(self, folder: Path, kind: type[T], *, durable: bool) -> None:
        self.folder = folder
        self._adapter = TypeAdapter(kind)
        self._is_durable = durable

    def _fields(self, file: Path) -> dict[str, Any] | None:
        try:
            return dict(json.loads(file.read_bytes()))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            log.warning("a record of a review is damaged", file=str(file))
            return None

    def _read(self, file: Path) -> T | None:
        if not (fields := self._fields(file)):
            return None
        try:
            return self._adapter.validate_python({VERSION: fields}[fields["version"]])
        except (ValueError, KeyError, TypeError):
            log.warning("a record of a review is damaged or of a later version", file=str(file))
            return None

    def get(self, path: Path) -> T | None:
        return self._read(self.folder / key_of(str(path)))

    def all(self) -> Iterator[T]:
        return filter(None, map(self._read, self.folder.glob("*.json")))

    def put(self, path: Path, record: T | None) -> None:
        """Replace a path's record. None removes it."""
        file = self.folder / key_of(str(path))
        if (version := (self._fields(file) or {}).get("version", VERSION)) != VERSION:
            raise TurnError(f"{file} has version {version}; upgrade code-preview")
        if record is None:
            file.unlink(missing_ok=True)
        else:
            fields = {"version": VERSION, **self._adapter.dump_python(record)}
            paths.write_private(file, json.dumps(fields), durable=self._is_durable)

    def shrink(self, most_records: int, most_bytes: int) -> None:
        """Remove the records that were written longest ago, until the rest is within the limits."""
        files = [(file.stat(), file) for file in self.folder.glob("*.json")]
        files.sort(key=lambda each: each[0].st_mtime_ns, reverse=True)
        for count, (info, file) in enumerate(files):
            most_bytes -= info.st_size
            if count >= most_records or most_bytes < 0:
                file.unlink()
