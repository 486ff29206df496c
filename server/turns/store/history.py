"""One workspace's turns on disk: a JSON file for each, those that are still open too."""

import asyncio
import json
from pathlib import Path
from typing import Any, TypeVar

import structlog

from protocol.errors import TurnError
from server.system import paths
from server.turns.records import ConversationId, OpenTurn, Turn
from server.turns.store import stored

log = structlog.get_logger()

# The version of workspace.json. Turns have their own, in stored.py.
FORMAT = 1
T = TypeVar("T")


def _description(folder: Path) -> Any:
    file = folder / "workspace.json"
    fields = json.loads(file.read_bytes())
    if fields["version"] != FORMAT:
        raise TurnError(f"{file} has version {fields['version']}; upgrade code-preview")
    return fields


def _write(file: Path, fields: dict[str, Any]) -> None:
    paths.write_private(file, json.dumps(fields), durable=True)


def root_of(folder: Path) -> Path:
    """The workspace whose history is in this folder."""
    return Path(_description(folder)["root"])


def _new_sequence(turn: Turn, earlier: list[Turn]) -> int:
    """A number above all that the workspace has given out, whatever the clock has done.

    It follows the clock where it can, so that turns of different workspaces compare too.
    """
    return max([int(turn.ended * 1000), *(each.sequence + 1 for each in earlier)])


class History:
    """The records of one workspace, in memory and on disk."""

    def __init__(self, folder: Path, root: Path) -> None:
        self._folder = folder
        self._root = root
        # By sequence, so the oldest is first.
        self.turns: list[Turn] = []
        self.open: dict[ConversationId, OpenTurn] = {}
        # Where the latest agent's git found its configuration. A restart must not forget that.
        self.environment: dict[str, str] = {}
        self._is_described = False
        self._writing = asyncio.Lock()

    def load(self) -> None:
        """Read what is stored. Raise TurnError if a later release has written it."""
        try:
            self.environment = dict(_description(self._folder).get("environment", {}))
        except FileNotFoundError:
            return
        except (ValueError, KeyError, TypeError):
            log.warning("a workspace's description is damaged", folder=str(self._folder))
        turns = self._load("turns", Turn)
        for turn in turns:
            # A turn that was stored without one is placed by its time.
            turn.sequence = turn.sequence or _new_sequence(turn, [])
        self.turns = sorted(turns, key=lambda turn: turn.sequence)
        self.open = {each.turn.session: each for each in self._load("open", OpenTurn)}

    def _load(self, place: str, kind: type[T]) -> list[T]:
        found = []
        for file in (self._folder / place).glob("*.json"):
            try:
                found.append(stored.load(kind, json.loads(file.read_bytes())))
            except (ValueError, KeyError, TypeError) as error:
                log.warning("a turn is damaged", file=str(file), cause=type(error).__name__)
        return found

    def get(self, turn_id: str | None) -> Turn | None:
        return next((turn for turn in self.turns if turn.id == turn_id), None)

    async def save(self, turn: Turn) -> None:
        """Store a turn. It becomes the latest, unless it is stored already with the same end."""
        earlier = self.get(turn.id)
        if earlier and earlier.ended == turn.ended:
            turn.sequence = earlier.sequence
        else:
            turn.sequence = _new_sequence(turn, self.turns)
        others = [each for each in self.turns if each is not earlier]
        self.turns = sorted([*others, turn], key=lambda each: each.sequence)
        await self._save(f"turns/{turn.id}.json", turn)

    async def save_open(self, opened: OpenTurn) -> None:
        if self.open.get(opened.turn.session) is opened:
            await self._save(f"open/{opened.turn.id}.json", opened)

    async def _save(self, name: str, value: Turn | OpenTurn) -> None:
        async with self._writing:
            self.describe_folder()
            await asyncio.to_thread(lambda: _write(self._folder / name, stored.dump(value)))

    async def _remove(self, name: str) -> None:
        async with self._writing:
            (self._folder / name).unlink(missing_ok=True)

    def use_environment(self, environment: dict[str, str]) -> None:
        if environment != self.environment:
            self.environment = environment
            self._is_described = False

    def describe_folder(self) -> None:
        """Make the history's folder, with the file that says whose it is, unless that is done."""
        file = self._folder / "workspace.json"
        if not (self._is_described and file.exists()):
            for folder in (self._folder.parent, self._folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            _write(
                file, {"version": FORMAT, "root": str(self._root), "environment": self.environment}
            )
            self._is_described = True

    async def remove(self, turn_id: str) -> None:
        self.turns = [each for each in self.turns if each.id != turn_id]
        await self._remove(f"turns/{turn_id}.json")

    async def remove_open(self, opened: OpenTurn) -> None:
        self.open.pop(opened.turn.session, None)
        await self._remove(f"open/{opened.turn.id}.json")
