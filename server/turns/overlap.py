"""Keeps each open turn informed of the others that can touch its files."""

from collections.abc import Collection, Iterable
from pathlib import Path

from server.turns.records import OpenTurn, Rival, Snapshot
from server.turns.workspace import Workspace

Placed = tuple[Workspace, OpenTurn]


def _names(workspace: Workspace, paths: Iterable[Path]) -> set[str]:
    return {name for path in paths if (name := workspace.name_of(path))}


def _introduce(to: Placed, other: Placed) -> None:
    (workspace, opened), (theirs, rival) = to, other
    if known := opened.rivals.get(rival.turn.id):
        known.until = None
        return
    later = max(opened, rival, key=lambda each: each.turn.began)
    inner = workspace.name_of(theirs.root)
    opened.rivals[rival.turn.id] = Rival(
        rival.turn.agent,
        later.turn.began,
        since=later.start if theirs is workspace else None,
        ours=set(opened.named),
        theirs=_names(workspace, (theirs.root / name for name in rival.named)),
        within=f"{inner}/" if inner else "",
    )


def meet(newcomer: Placed, everyone: Iterable[Placed]) -> list[Placed]:
    """Return those that now have it as a rival."""
    root, met = newcomer[0].root, []
    for other in everyone:
        related = root.is_relative_to(other[0].root) or other[0].root.is_relative_to(root)
        if related and other[1] is not newcomer[1]:
            _introduce(other, newcomer)
            met.append(other)
            if not other[1].is_cut:
                _introduce(newcomer, other)
    return met


def name(namer: OpenTurn, paths: Collection[Path], everyone: Iterable[Placed]) -> list[Placed]:
    """Return those that have learnt something."""
    told = []
    for workspace, opened in everyone:
        names = _names(workspace, paths)
        if opened is namer:
            lists = [opened.named, *(rival.ours for rival in opened.rivals.values())]
        else:
            lists = [rival.theirs] if (rival := opened.rivals.get(namer.turn.id)) else []
        if any(names - known for known in lists):
            for known in lists:
                known |= names
            told.append((workspace, opened))
    return told


def part(leaver: OpenTurn, end: Snapshot, everyone: Iterable[Placed]) -> list[Placed]:
    told = []
    for workspace, opened in everyone:
        if (rival := opened.rivals.get(leaver.turn.id)) and rival.since:
            rival.until = end
            told.append((workspace, opened))
    return told
