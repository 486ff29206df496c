"""Keeps a workspace's history within the limits of config.toml.

Turns that still wait for review go last, and each leaves a stub in the list that says so.
"""

import asyncio
import time
from dataclasses import replace

from protocol.limits import TURNS
from server.config import Config
from server.turns.records import Turn
from server.turns.store.workspace import Workspace

_DAY = 24 * 3600
# How many stubs of pruned turns a workspace lists, and how many files each of them names.
_STUBS = 20
_NAMES = 5
# Objects that nothing needs may take this share of history_mib before they are collected.
_GARBAGE_SHARE = 1 / 8


def oldest_kept(config: Config) -> float:
    return time.time() - config.history_days * _DAY


def has_much_garbage(workspace: Workspace, config: Config) -> bool:
    return workspace.snapshots.stored_bytes > (config.history_mib << 20) * _GARBAGE_SHARE


async def prune(workspace: Workspace, config: Config) -> list[Turn]:
    """Remove the turns that are past a limit. Return them, the unreviewed ones as their stubs."""
    history = workspace.history
    oldest = oldest_kept(config)
    pruned = []
    for turn, cause in await _past_limits(workspace, config):
        if turn.unreviewed:
            await history.save(turn := _stub(turn, cause))
        else:
            await history.remove(turn.id)
        pruned.append(turn)
    stubs = [turn for turn in reversed(history.turns) if turn.pruned]
    for place, stub in enumerate(stubs):
        if place >= _STUBS or (stub.pruned or 0) < oldest:
            await history.remove(stub.id)
    for opened in list(history.open.values()):
        if opened.turn.began < oldest:
            await history.remove_open(opened)
    if pruned or has_much_garbage(workspace, config) or workspace.collected_at < time.time() - _DAY:
        await workspace.collect_garbage()
    return pruned


async def _past_limits(workspace: Workspace, config: Config) -> list[tuple[Turn, str]]:
    """The turns to prune, each with the limit that it is past. The newest goes only by age."""
    turns = [turn for turn in reversed(workspace.history.turns) if not turn.pruned]
    oldest = oldest_kept(config)
    too_old = f"it was older than history_days = {config.history_days}"
    found = [(turn, too_old) for turn in turns if turn.ended < oldest]
    young = [turn for turn in turns if turn.ended >= oldest]
    # Those that matter most come first. The sort is stable, so among equals the newer does.
    ranked = young[:1] + sorted(young[1:], key=lambda turn: not (turn.unreviewed or turn.notes))
    found += [(turn, f"a workspace keeps {TURNS} turns") for turn in ranked[TURNS:]]
    too_large = f"the history was larger than history_mib = {config.history_mib}"
    over = await _not_fitting(workspace, ranked[:TURNS], config.history_mib << 20)
    return found + [(turn, too_large) for turn in over]


async def _not_fitting(workspace: Workspace, ranked: list[Turn], room: int) -> list[Turn]:
    """Give each turn in order the bytes that it adds, and return those that find no room."""
    if sum(turn.size for turn in ranked) <= room:
        return []
    # The workspace's own copy stays in any case, so pruning a turn for its sake frees nothing.
    counted = await workspace.snapshots.index.blobs()
    over = []
    for turn in ranked:
        entries = (each for c in turn.changes for each in (c.before, c.after, c.kept) if each)
        blobs = {entry.blob for entry in entries} - counted
        size = await asyncio.to_thread(workspace.objects.files.size, blobs)
        if size <= room:
            room -= size
        elif turn is not ranked[0]:
            over.append(turn)
            continue
        counted |= blobs
    return over


def _stub(turn: Turn, cause: str) -> Turn:
    names = [change.name for change in turn.unreviewed]
    more = f" and {len(names) - _NAMES:,} more" if len(names) > _NAMES else ""
    problem = f"it was pruned before you reviewed {', '.join(names[:_NAMES])}{more}, as {cause}"
    emptied = replace(turn, changes=[], trees=None, size=0, marks=[])
    return replace(emptied, ending="unrecorded", problem=problem, pruned=time.time())
