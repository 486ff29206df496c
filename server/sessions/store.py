"""The stored sessions: one private file for each, which outlasts a `stop` and a reboot.

A file is named by a random id, since a disk may ignore the case of a session's name. The daemon
writes them. While none runs, the command line lists, renames and forgets them.
"""

import json
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from protocol.base import Model
from protocol.errors import SessionError
from protocol.session import Name, Resumable, Word
from server.system import paths


class Stored(Model):
    """All that is needed to start a session again."""

    version: Literal[1] = 1
    id: str = Field(pattern=r"^[0-9a-f]+$")
    name: Name
    # In seconds since 1970.
    started_at: float
    folder: Word
    # The words up to the agent's own name, and those after it. Another command is all `program`.
    program: list[Word] = Field(min_length=1)
    arguments: list[Word] = Field(default_factory=list)
    # The name of the integration, and the id of the conversation that was prompted last.
    agent: str | None = None
    conversation: str | None = None
    # The session's program is not the agent, but a shell or a script that started it.
    is_indirect: bool = False
    # The variables that say where agents keep their conversations. None for one that was not set.
    homes: dict[Word, Word | None] = Field(default_factory=dict)
    # The options and variables that were not stored.
    left_out: list[Word] = Field(default_factory=list)
    # It was ended with `kill`, so it can be resumed only while its screen is still listed.
    is_killed: bool = False

    @property
    def command(self) -> list[str]:
        return [*self.program, *self.arguments]

    def summary(self) -> Resumable:
        folder, *command = (
            w.encode(errors="replace").decode() for w in [self.folder, *self.command]
        )
        return Resumable(name=self.name, command=command, folder=folder)


def _folder() -> Path:
    return paths.state_folder() / "stored-sessions"


class Store:
    """The stored sessions by name, oldest first. A change that cannot be written raises OSError."""

    def __init__(self) -> None:
        self.by_name: dict[str, Stored] = {}
        # Files that are damaged, or from a later release. They are left alone.
        self.unreadable: list[Path] = []

    def load(self) -> "Store":
        found = []
        for file in _folder().glob("*.json"):
            try:
                found.append(Stored.model_validate(json.loads(file.read_bytes())))
            except (OSError, ValueError):
                self.unreadable.append(file)
        self.by_name = {each.name: each for each in sorted(found, key=lambda s: s.started_at)}
        return self

    def get(self, name: str) -> Stored:
        if name not in self.by_name:
            names = f"There are: {', '.join(self.by_name)}" if self.by_name else "There are none"
            raise SessionError(f"No session is called {name[:100]!a}. {names}")
        return self.by_name[name]

    def resumable(self) -> list[Resumable]:
        return [each.summary() for each in self.by_name.values() if not each.is_killed]

    def put(self, stored: Stored) -> None:
        self.by_name[stored.name] = stored
        # Unlike pydantic, `json` can write the lone surrogates that stand for undecodable bytes.
        text = json.dumps(stored.model_dump())
        paths.write_private(_folder() / f"{stored.id}.json", text, durable=True)

    def change(self, old_name: str, /, **fields: Any) -> None:
        stored = self.get(old_name)
        changed = stored.model_copy(update=fields)
        if changed.name != old_name:
            if changed.name in self.by_name:
                raise SessionError(f"The name {changed.name} is taken by another session")
            del self.by_name[old_name]
        if changed != stored:
            self.put(changed)

    def forget(self, name: str) -> None:
        if stored := self.by_name.pop(name, None):
            (_folder() / f"{stored.id}.json").unlink(missing_ok=True)
