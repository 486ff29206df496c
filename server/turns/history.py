"""One workspace's turns on disk: a JSON file for each, those that are still open too."""

import asyncio
import json
from pathlib import Path
from typing import Any, TypeVar

import structlog
from pydantic import TypeAdapter

from protocol.errors import TurnError
from server.system import paths
from server.turns.records import OpenTurn, Session, Turn

log = structlog.get_logger()

FORMAT = 1
T = TypeVar("T")


def _read(file: Path) -> Any:
    fields = json.loads(file.read_text(encoding="utf-8"))
    if fields["version"] != FORMAT:
        raise TurnError(f"{file} has version {fields['version']}; upgrade code-preview")
    return fields


def _write(file: Path, fields: dict[str, Any]) -> None:
    # Not pydantic's JSON, which refuses the surrogates of a name that is not UTF-8.
    text = json.dumps({"version": FORMAT, **fields}, default=_plain)
    paths.write_private(file, text, durable=True)


def _plain(value: Any) -> object:
    if isinstance(value, set):
        return sorted(value)
    return {name: getattr(value, name) for name in value.__dataclass_fields__}


def root_of(folder: Path) -> Path:
    return Path(_read(folder / "workspace.json")["root"])


class History:
    def __init__(self, folder: Path, root: Path) -> None:
        self._folder, self._root = folder, root
        # Oldest first.
        self.turns: list[Turn] = []
        self.open: dict[Session, OpenTurn] = {}
        self._writing = asyncio.Lock()

    def load(self) -> None:
        self.turns = sorted(self._load("turns", Turn), key=lambda turn: turn.ended)
        self.open = {each.turn.session: each for each in self._load("open", OpenTurn)}

    def _load(self, place: str, kind: type[T]) -> list[T]:
        found, adapter = [], TypeAdapter(kind)
        for file in (self._folder / place).glob("*.json"):
            try:
                found.append(adapter.validate_python(_read(file)))
            except (ValueError, KeyError, TypeError) as error:
                log.warning("a turn is damaged", file=str(file), cause=type(error).__name__)
        return found

    def get(self, turn_id: str | None) -> Turn | None:
        return next((turn for turn in self.turns if turn.id == turn_id), None)

    async def save(self, turn: Turn) -> None:
        others = [each for each in self.turns if each.id != turn.id]
        self.turns = sorted([*others, turn], key=lambda each: each.ended)
        await self._save(f"turns/{turn.id}.json", turn)

    async def save_open(self, opened: OpenTurn) -> None:
        if self.open.get(opened.turn.session) is opened:
            await self._save(f"open/{opened.turn.id}.json", opened)

    async def _save(self, name: str, value: Turn | OpenTurn) -> None:
        async with self._writing:
            self.mark_as_ours()
            await asyncio.to_thread(_write, self._folder / name, vars(value))

    async def _remove(self, name: str) -> None:
        async with self._writing:
            (self._folder / name).unlink(missing_ok=True)

    def mark_as_ours(self) -> None:
        if not (file := self._folder / "workspace.json").exists():
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _write(file, {"root": str(self._root)})

    async def remove(self, turn_id: str) -> None:
        self.turns = [each for each in self.turns if each.id != turn_id]
        await self._remove(f"turns/{turn_id}.json")

    async def remove_open(self, opened: OpenTurn) -> None:
        self.open.pop(opened.turn.session, None)
        await self._remove(f"open/{opened.turn.id}.json")
