"""Joins the changes that several turns made to one file into one change.

Between two turns the person may have edited the file. That step is merged into the start, so that
the joined change leaves it out. If it cannot be merged, it stays in and the file is uncertain.
"""

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from protocol.turn import Review
from server.turns.records import Change, Entry, Turn
from server.turns.store.workspace import Workspace

MIXED = "a change of yours, between two turns, is mixed into it"
# One turn's change to a file, as it is recorded.
Part = tuple[Turn, Change]


@dataclass(frozen=True)
class _Link:
    """What a part did under one name. A rename is a deletion under one, and a creation."""

    part: Part
    before: Entry | None
    after: Entry | None


@dataclass
class Chain:
    """All that some turns did to one file, oldest first."""

    name: str
    links: list[_Link]
    # What became of the file under its old name, if it was renamed.
    origin: "Chain | None" = None

    @property
    def parts(self) -> list[Part]:
        links = [*(self.origin.links if self.origin else []), *self.links]
        parts = {id(link.part[1]): link.part for link in links}
        return sorted(parts.values(), key=lambda part: part[0].sequence)

    @property
    def before(self) -> Entry | None:
        return (self.origin or self).links[0].before

    @property
    def after(self) -> Entry | None:
        return self.links[-1].after

    @property
    def is_void(self) -> bool:
        """Whether its turns left the file as they found it."""
        steps = itertools.pairwise(self.links)
        return (
            not self.origin
            and self.before == self.after
            and all(earlier.after == later.before for earlier, later in steps)
        )

    def outline(self) -> Change:
        """Return the joined change, with nothing merged into its start and no lines counted."""
        changes = [change for _, change in self.parts]
        old_name = self.origin.name if self.origin else None
        first = changes[0]
        ends = (self.name, old_name, self.before, self.after)
        if len(changes) == 1 and (first.name, first.old_name, first.before, first.now) == ends:
            return first
        doubts = (change.uncertain for change in changes if change.uncertain)
        joined = Change(self.name, self.before, self.after, old_name)
        return replace(joined, uncertain=next(doubts, None), review=_review(changes))


def _review(changes: list[Change]) -> Review | None:
    reviews = {change.review for change in changes}
    if None in reviews or len(reviews) == 1:
        return None if None in reviews else reviews.pop()
    return "partly undone" if "partly undone" in reviews else "kept"


def of(turns: Iterable[Turn], is_wanted: Callable[[Turn, Change], bool]) -> list[Chain]:
    """Follow each file from its first wanted change to its last change of all."""
    chains: dict[str, Chain] = {}
    # By a file's name, the name that it had first.
    origins: dict[str, str] = {}
    for turn in (turn for turn in turns if not turn.undoes):
        for change in (change for change in turn.changes if change.review != "undone"):
            if not is_wanted(turn, change) and chains.keys().isdisjoint(change.names):
                continue
            steps = {change.name: (change.before, change.now)}
            old_name = change.old_name
            if old_name and old_name in chains and not chains[old_name].before:
                # The old name lasted only between these turns, so its history moves with the file.
                links = chains.pop(old_name).links
                chains.setdefault(change.name, Chain(change.name, [])).links += links
                if old_name in origins:
                    origins[change.name] = origins.pop(old_name)
            elif old_name:
                steps = {old_name: (change.before, None), change.name: (None, change.now)}
                origins[change.name] = origins.pop(old_name, old_name)
            for name, sides in steps.items():
                chains.setdefault(name, Chain(name, [])).links.append(_Link((turn, change), *sides))
    for name, old_name in origins.items():
        new = chains[name]
        old = chains.get(old_name)
        if old and old.before and not old.after and new.after and not new.before:
            new.origin = chains.pop(old_name)
    return [chain for _, chain in sorted(chains.items()) if not chain.is_void]


def unread(workspace: Workspace) -> list[Chain]:
    """Return the chain of each file that waits for review."""
    found = of(workspace.history.turns, lambda _, change: not change.review)
    return [chain for chain in found if not all(change.review for _, change in chain.parts)]


async def joined(workspace: Workspace, chain: Chain) -> Change:
    """Return a chain as one change, less what the person did between its turns."""
    change = chain.outline()
    links = [*(chain.origin.links if chain.origin else []), *chain.links]
    for earlier, later in itertools.pairwise(links):
        if earlier.after == later.before:
            continue
        is_clean = False
        if change.before and earlier.after and later.before:
            start, is_clean = await workspace.merged(earlier.after, change.before, later.before)
            change = replace(change, before=start)
        if not is_clean:
            change = replace(change, uncertain=MIXED)
    return change
