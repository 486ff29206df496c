"""Says how two snapshots differ."""

import asyncio
from collections.abc import Collection

from server.turns.records import Change, Entry
from server.turns.store.extras import Extras
from server.turns.store.git import Git, names

_ABSENT = "000000"


async def compare(
    git: Git, trees: tuple[str, str], old: Extras, new: Extras, also: Collection[str]
) -> dict[str, Change]:
    """The changes from one tree and its extras to another, and the state of the names in `also`."""
    output = await git("diff-tree", "-r", "-z", "--no-renames", *trees)
    changes = await asyncio.to_thread(_changed_in_tree, output, old, new)
    chmodded = {name for name, _ in old.modes.items() ^ new.modes.items()}
    if (rest := {*chmodded, *also} - changes.keys()) or old.usual != new.usual:
        listing = await git("ls-tree", "-r", "-z", trees[1])
        changes = await asyncio.to_thread(_same_in_tree, listing, rest, old, new) | changes
    # A file that came into sight was not created, and one that could not be stored was not deleted.
    return {
        name: change
        for name, change in changes.items()
        if (change.before or not old.hides(name))
        and (change.after or not new.why_left_out(name))
        and (change.before != change.after or name in also)
    }


def _changed_in_tree(output: bytes, old: Extras, new: Extras) -> dict[str, Change]:
    changes = {}
    rows = names(output)
    for head, name in zip(rows[::2], rows[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = head[1:].split()
        before = None if old_mode == _ABSENT else Entry(old_blob, old.mode(name, old_mode))
        after = None if new_mode == _ABSENT else Entry(new_blob, new.mode(name, new_mode))
        changes[name] = Change(name, before, after)
    return changes


def _same_in_tree(listing: bytes, wanted: set[str], old: Extras, new: Extras) -> dict[str, Change]:
    """Build a change for each wanted file whose content is the same in both; its mode may differ.

    If the usual permissions differ, every file is wanted.
    """
    found = {name: Change(name, None, None) for name in wanted if not new.hides(name)}
    for head, _, name in (row.partition("\t") for row in names(listing)):
        if name in wanted or old.usual != new.usual:
            mode, _, blob = head.split()
            before, after = (Entry(blob, each.mode(name, mode)) for each in (old, new))
            found[name] = Change(name, before, after)
    return found
