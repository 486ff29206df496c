"""Finds text that has moved from one of a turn's files to another."""

from collections.abc import Sequence

from server.turns.records import Change
from server.turns.store.objects import Objects


async def replaced_whole(objects: Objects, changes: Sequence[Change]) -> set[str]:
    """Return the names of the files that are new or gone, or have lost most of their lines."""
    edited = {c.name: (c.before, c.removed) for c in changes if c.before and c.after and c.removed}
    texts = await objects.get_all([before.blob for before, _ in edited.values()])
    pairs = zip(edited.items(), texts, strict=True)
    rewritten = {name for (name, (_, removed)), text in pairs if removed * 2 >= text.count(b"\n")}
    return rewritten | {c.name for c in changes if not (c.before and c.after) or c.removed is None}


async def origins(objects: Objects, changes: Sequence[Change]) -> dict[str, str]:
    """By a file's name, return the other file whose earlier text it has now.

    A rename is one change. But after `mv a b; echo new > a` there are two, and undoing only that
    to `b` would remove the text that the other was to bring back.
    """
    whole = await replaced_whole(objects, changes)
    changes = [change for change in changes if change.name in whole]
    gone = [Change(f"old/{n}", c.before, None) for n, c in enumerate(changes) if c.before]
    come = [Change(f"new/{n}", None, c.after) for n, c in enumerate(changes) if c.after]
    if not (gone and come and len(changes) > 1):
        return {}
    names = {f"{side}/{n}": c.name for n, c in enumerate(changes) for side in ("old", "new")}
    paired = (await objects.counted(gone + come, renames=True))[1]
    return {names[pair.name]: names[pair.old_name] for pair in paired if pair.old_name}
