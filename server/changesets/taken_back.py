"""Lets staging take out of the index what the person has undone since they staged it.

Staging keeps what only the index has. Without this, a turn that was staged and then rewound would
stay there, out of sight of every review, and be committed.
"""

import asyncio
from collections.abc import Collection
from dataclasses import replace

from server.changesets.changeset import Changeset
from server.changesets.readings import Reading
from server.changesets.repository import Repository, read
from server.changesets.seen import Judged, Record, step
from server.changesets.texts import Texts
from server.turns.records import Change


def undone(changeset: Changeset) -> list[Change]:
    """Return the agents' changes in this workspace that were undone, latest first."""
    turns = (turn for turn in reversed(changeset.workspace.history.turns) if not turn.undoes)
    return [change for turn in turns for change in turn.changes if change.review == "undone"]


async def undos(changeset: Changeset, changes: list[Change], name: str) -> list[Reading]:
    """Return what undoing these changes did under one name, in the form of readings."""
    found: list[Reading] = []
    own = [change for change in changes if name in change.names]
    async for some in replace(changeset, comparison=None).texts(own):
        for texts in some:
            change = texts.change
            made = texts.new.text if name == change.name else ""
            restored = texts.old.text if name == (change.old_name or change.name) else ""
            found += (await asyncio.to_thread(step, made, restored)).readings
    return found


async def only_in_index(uncommitted: Changeset, chosen: Collection[str]) -> list[Judged]:
    """Return the chosen files that an undo has left as they are committed, but for the index.

    They have no hunk, and so count as read.
    """
    names = {name for change in undone(uncommitted) for name in change.names if name in chosen}
    names.difference_update(*(change.names for change in uncommitted.changes))
    if not names:
        return []
    repository = Repository(uncommitted.root, uncommitted.workspace.history.environment)

    def unchanged(name: str) -> Judged:
        content = read(uncommitted.root / name)
        entry = content.entry if content else None
        change = Change(name, entry, entry, review="kept")
        return Judged.of(Texts.of(change, content, content), Record())

    names.intersection_update(await repository.changed_in_index())
    return await asyncio.to_thread(list, map(unchanged, sorted(names)))
