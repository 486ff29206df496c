"""Keeps each open turn informed of its rivals: the other turns that can touch its files.

Each function returns the open turns that it changed, for its caller to save.
"""

from collections.abc import Collection, Iterable
from pathlib import Path

from server.turns.records import OpenTurn, Rival, Snapshot
from server.turns.store import worktrees
from server.turns.store.workspace import Workspace

# An open turn, with the workspace that records it.
Placed = tuple[Workspace, OpenTurn]


def _names(workspace: Workspace, paths: Iterable[Path]) -> set[str]:
    return {name for path in paths if (name := workspace.name_of(path))}


def _introduce(to: Placed, other: Placed) -> None:
    workspace, opened = to
    theirs, rival = other
    if known := opened.rivals.get(rival.turn.id):
        known.until = None
        return
    later = max(opened, rival, key=lambda each: each.start_time)
    inner = workspace.name_of(theirs.root)
    opened.rivals[rival.turn.id] = Rival(
        rival.turn.agent,
        later.start_time,
        since=later.start if theirs is workspace else None,
        ours=set(opened.named),
        theirs=_names(workspace, (theirs.root / name for name in rival.named)),
        within=f"{inner}/" if inner else "",
        works_alone=opened.is_resting,
    )


def _share_files(first: Workspace, second: Workspace) -> bool:
    outer, inner = sorted([first.root, second.root])
    # A worktree inside a checkout, such as .claude/worktrees/NAME, is not recorded with it.
    return inner == outer or (inner.is_relative_to(outer) and not worktrees.are_kin(inner, outer))


def meet(newcomer: Placed, everyone: Iterable[Placed]) -> list[Placed]:
    """Make a turn that begins or goes on, and the others in its folders, each other's rivals."""
    workspace, opened = newcomer
    met = [newcomer]
    for other in everyone:
        if other[1].turn.session != opened.turn.session and _share_files(workspace, other[0]):
            if not opened.is_cut:
                _introduce(other, newcomer)
                met.append(other)
            if not other[1].is_cut:
                _introduce(newcomer, other)
    return met


def name(namer: OpenTurn, paths: Collection[Path], everyone: Iterable[Placed]) -> list[Placed]:
    """Note, in a turn and in its rivals, that one of its tools names these files."""
    changed = []
    for workspace, opened in everyone:
        names = _names(workspace, paths)
        if opened is namer:
            lists = [opened.named, *(rival.ours for rival in opened.rivals.values())]
        else:
            lists = [rival.theirs] if (rival := opened.rivals.get(namer.turn.id)) else []
        if any(names - known for known in lists):
            for known in lists:
                known |= names
            changed.append((workspace, opened))
    return changed


def part(leaver: OpenTurn, end: Snapshot, everyone: Iterable[Placed]) -> list[Placed]:
    """Note, in a turn's rivals, that it ends at this snapshot."""
    changed = []
    for workspace, opened in everyone:
        if (rival := opened.rivals.get(leaver.turn.id)) and rival.since:
            rival.until = (leaver.is_resting and rival.until) or end
            changed.append((workspace, opened))
    return changed
