"""Reads which pulls, checkouts, rebases, resets and sparse-checkouts a checkout has had.

A checkout's reflog lists each step of its HEAD. A commit is work that was done there, and every
other step is a move, which brings each file from one commit's version to another's.
"""

import os
import re
import stat
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from server.turns.recording.activity import latest_meaning
from server.turns.records import Change, Entry, Save
from server.turns.store.git import listed, names
from server.turns.store.git_data import git_folder_of
from server.turns.store.workspace import Workspace

# A rebase keeps these three of a commit, so they identify its copies too.
_IDENTITY = "%at %ae %s"
_REFLOG = ("log", "-g", "-z", "--no-show-signature", "--date=unix")
_FORMAT = f"--format=%H%n%gd%n%gs%n{_IDENTITY}"
# One entry may have an equal in the same second, so several stand for a place in the reflog.
_PLACE_ENTRIES = 4
_MOST_ENTRIES = 5000
_KINDS = {
    "merge": r"commit \(merge\)",
    "amend": r"commit \(amend\)",
    "commit": r"(commit|cherry-pick|revert|am)\b",
    "reset": r"reset\b",
}
# A file with one of these differs from its blob in a way that only the user's programs know.
_CONVERSIONS = ("filter", "ident", "working-tree-encoding")
_MODES = {"100644": stat.S_IFREG | 0o644, "100755": stat.S_IFREG | 0o755, "120000": stat.S_IFLNK}


@dataclass
class Move(Save):
    """What one move did to one file. Its entries name blobs of the user's repository."""

    # A reset moves the work tree only with --hard, which the reflog does not note.
    is_reset: bool = False


@dataclass(frozen=True)
class Logged:
    """One entry of a reflog."""

    commit: str
    at: float
    message: str
    identity: str

    @classmethod
    def parse(cls, text: str) -> "Logged":
        commit, selector, message, identity = text.split("\n", 3)
        return cls(commit, float(selector.rpartition("{")[2][:-1]), message, identity)

    @property
    def kind(self) -> str:
        return next((kind for kind, words in _KINDS.items() if re.match(words, self.message)), "")


class Reflog:
    """Reads the steps of one of the user's checkouts: the workspace's own, or a nested one."""

    def __init__(self, workspace: Workspace, folder: str) -> None:
        self._workspace = workspace
        self._folder = folder
        top = workspace.root / folder
        self._data = git_folder_of(top) or top / ".git"

    async def _ask(self, *words: str, given: bytes = b"") -> bytes:
        return await self._workspace.checkout(self._folder).ask(*words, given=given) or b""

    async def _line(self, *words: str) -> str:
        return os.fsdecode(await self._ask(*words)).strip()

    def is_merging(self) -> bool:
        return (self._data / "MERGE_HEAD").exists()

    async def place(self, count: int = _PLACE_ENTRIES) -> list[str]:
        """Return the reflog's newest entries, newest first."""
        return names(await self._ask(*_REFLOG, _FORMAT, f"-{count}", "HEAD", "--"))

    async def since(self, place: list[str]) -> list[Logged]:
        """Return the entries after a place, oldest first. If the place is lost, return none."""
        if await self.place() == place:
            return []
        entries = await self.place(_MOST_ENTRIES)
        found = (n for n in range(len(entries)) if entries[n : n + len(place)] == place)
        return [Logged.parse(each) for each in reversed(entries[: next(found, 0)])]

    async def whole(self) -> list[Logged]:
        return [Logged.parse(each) for each in reversed(await self.place(_MOST_ENTRIES))]

    async def commits_since(self, place: list[str]) -> set[str]:
        return {each.identity for each in await self.since(place) if each.kind == "commit"}

    async def _diff(self, old: str, new: str, at: float) -> list[Move]:
        rows = names(await self._ask("diff-tree", "-r", "-z", "--no-renames", old, new, "--"))
        steps = []
        for head, name in zip(rows[::2], rows[1::2], strict=True):
            old_mode, new_mode, old_blob, new_blob, _ = head[1:].split()
            before, after = _entry(old_mode, old_blob), _entry(new_mode, new_blob)
            steps.append(Move(self._folder + name, before, after, at))
        return steps

    async def files(self, commit: str) -> dict[str, Entry | None]:
        rows = (row.partition("\t") for row in names(await self._ask("ls-tree", "-rz", commit)))
        return {self._folder + name: _entry(*head.split()[::2]) for head, _, name in rows}

    async def _merged_in(self, ours: str, theirs: str, at: float) -> list[Move]:
        """A merge that stopped at a conflict brought the other side. The rest was written here."""
        base = await self._line("merge-base", ours, theirs)
        return await self._diff(base, theirs, at) if base else []

    async def _own_taken_out(self, old: str, new: str, own: set[str], at: float) -> list[Move]:
        """Reverse the turn's own commits that a move brought, as from a branch that it made."""
        between = ("log", "-z", "--no-show-signature", f"--format=%m %H {_IDENTITY}")
        rows = [row.split(" ", 2) for row in names(await self._ask(*between, f"{old}...{new}"))]
        arrived = own - {identity for side, _, identity in rows if side == "<"}
        commits = [commit for _, commit, identity in rows if identity in arrived]
        return [step for each in commits for step in await self._diff(each, f"{each}^", at)]

    async def moves(
        self, start: str, log: list[Logged], own: set[str], *, was_merging: bool
    ) -> list[Move]:
        """Return what the log's moves did, less the commits that `own` identifies.

        Moves that follow each other, as in a rebase, count as one. A merge that was under way at
        the commit `start` had brought its files already.
        """
        found: list[Move] = []
        pairs = pairwise([Logged(start, 0, "", ""), *log])
        for kind, group in groupby(pairs, key=lambda pair: pair[1].kind):
            run = list(group)
            old, new, at = run[0][0].commit, run[-1][1].commit, run[0][1].at
            if kind == "merge":
                for first, merge in run:
                    if not (was_merging and merge is log[0]):
                        found += await self._merged_in(first.commit, f"{merge.commit}^2", at)
            elif kind in ("", "reset") and old != new:
                moves = await self._diff(old, new, at)
                found += [replace(move, is_reset=kind == "reset") for move in moves]
            else:
                continue
            found += await self._own_taken_out(old, new, own, at) if own else []
        if self.is_merging() and (log or not was_merging):
            found += await self._merged_in("HEAD", "MERGE_HEAD", log[-1].at if log else 0)
        return found

    async def unclear(self, start: str, log: list[Logged], end: str) -> set[str]:
        """Name the files of a move that no reflog has, and of a conflict resolved in a rebase."""
        ranges = [(f"{each.commit}^", each.commit) for each in log if "(continue)" in each.message]
        if (last := log[-1].commit if log else start) != end:
            ranges.append((last, end))
        return {step.name for old, new in ranges for step in await self._diff(old, new, 0)}

    async def sparse_moves(self, start: str, found: Mapping[str, Change], at: float) -> list[Move]:
        """Return the committed files that came or went as the sparse patterns changed."""
        files = [self._data / "info/sparse-checkout", self._data / "config.worktree"]
        times = (latest_meaning(file.stat().st_ctime) for file in files if file.exists())
        if not (files[0].exists() and max(times) >= at):
            return []
        rows = names(await self._ask("ls-files", "-z", "-t"))
        skipped = {self._folder + row[2:] for row in rows if row.startswith("S")}
        steps = []
        for name, entry in (await self.files(start)).items():
            if (change := found.get(name)) and not change.before:
                steps.append(Move(name, None, entry, 0))
            elif change and not change.after and name in skipped:
                steps.append(Move(name, entry, None, 0))
        return steps

    async def converted(self, files: list[str]) -> set[str]:
        given = listed(name.removeprefix(self._folder) for name in files)
        rows = names(await self._ask("check-attr", "-z", "--stdin", *_CONVERSIONS, given=given))
        values = zip(rows[::3], rows[2::3], strict=True)
        return {self._folder + n for n, value in values if value not in ("unspecified", "unset")}

    async def texts(self, blobs: set[str]) -> dict[str, bytes]:
        """Read these blobs, except those that a partial clone lacks."""
        given = "".join(f"{blob}\n" for blob in blobs).encode()
        output = await self._ask("cat-file", "--batch", given=given)
        found, place = {}, 0
        while place < len(output):
            start = output.index(b"\n", place) + 1
            blob, *_, size = output[place:start].decode().split()
            place = start
            if size.isdecimal():
                found[blob] = output[start : start + int(size)]
                place += int(size) + 1
        return found


def _entry(mode: str, blob: str) -> Entry | None:
    return Entry(blob, _MODES[mode]) if mode in _MODES else None
