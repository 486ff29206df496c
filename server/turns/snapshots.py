"""Takes snapshots of a workspace, and says how two of them differ."""

import asyncio
import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass, field

from server.system import paths
from server.turns import scope
from server.turns.extras import Extras, ExtrasFiles, folders_of
from server.turns.git import Git, listed, names, together
from server.turns.records import Change, Entry, Snapshot
from server.turns.survey import Survey, survey

_ABSENT = "000000"
_MANY_FILES = 2000
_ADD = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
_UNTRACKED = ("ls-files", "-z", "--others", "--exclude-standard")


@dataclass
class _State:
    """What belongs with the index."""

    extras: str | None = None
    recent: dict[str, int] = field(default_factory=dict)
    # The index may hold files that are ignored by now.
    rules_changed: bool = False


def _innermost(ignored: list[str]) -> set[str]:
    """git also lists a folder that is not ignored, if all that is in it is."""
    return set(ignored) - {folder for name in ignored for folder in folders_of(name.rstrip("/"))}


class Snapshots:
    def __init__(self, git: Git) -> None:
        self._git, self._files = git, ExtrasFiles(git.folder / "extras")
        self._state_file = git.folder / "state.json"
        self._state = _State()
        self._extras: Extras | None = None
        self._rules: scope.Rules | None = None
        # What the index holds, unless it has changed since.
        self._tree: str | None = None

    async def take(self, *, afresh: bool = False) -> Snapshot:
        """A file that has become ignored is followed until one is taken afresh, between turns."""
        await asyncio.to_thread(self._open)
        newly_tracked = await self._follow_rules()
        changed, new, ignored = await self._scan()
        suspects = {*changed, *newly_tracked, *(name for name in new if not name.endswith("/"))}
        found = await asyncio.to_thread(survey, self._git.root, suspects, self._state.recent)
        nested = [name for name in new if name.endswith("/")]
        if any(name.endswith(".gitignore") for name in (*found.present, *found.gone)):
            self._state.rules_changed = True
        await self._store(found, [*nested, *_innermost(ignored) - found.present.keys()])
        if afresh and self._state.rules_changed and await self._forget_ignored():
            return await self.take()
        if self._tree is None:
            self._tree = (await self._git("write-tree", "--missing-ok")).decode().strip()
        assert self._state.extras
        return Snapshot(self._tree, self._state.extras)

    def _open(self) -> None:
        self._git.prepare()
        if not (self._git.folder / "index").exists():
            self._state, self._extras, self._rules, self._tree = _State(), None, None, None
        elif self._extras is None:
            self._state = _State(**json.loads(self._state_file.read_text()))
            self._extras = self._files.load(self._state.extras or "")

    async def _follow_rules(self) -> frozenset[str]:
        """Return the files that the index must take in, although they look ignored."""
        if (last := self._rules) and last.are_current():
            return frozenset()
        rules = await scope.rules_of(self._git.root)
        if not last or (last.excludes, last.tracked) != (rules.excludes, rules.tracked):
            paths.write_private(self._git.folder / "info/exclude", rules.excludes)
            self._state.rules_changed = self._extras is not None
        self._rules = rules
        return rules.tracked - (last.tracked if last else frozenset())

    async def _scan(self) -> list[list[str]]:
        outputs = await together(
            # Unlike `git status`, this also lists a file of which only the ctime has changed.
            self._git("diff-files", "-z", "--name-only"),
            self._git(*_UNTRACKED),
            self._git(*_UNTRACKED, "--ignored", "--directory"),
        )
        return list(map(names, outputs))

    async def _store(self, found: Survey, unseen: Iterable[str]) -> None:
        # The modes go first: after a crash the files still look changed, and are surveyed again.
        extras = await asyncio.to_thread(found.extras, self._extras, unseen)
        if extras != self._extras:
            self._state.extras = await asyncio.to_thread(self._files.save, extras)
            self._extras = extras
        self._state.recent = found.recent
        await asyncio.to_thread(self._save_state)
        await self._forget([*found.gone, *found.stale])
        await self._add(list(found.present))

    def _save_state(self) -> None:
        paths.write_private(self._state_file, json.dumps(asdict(self._state)))

    async def _forget(self, files: Collection[str]) -> None:
        if files:
            self._tree = None
            await self._git("update-index", "--force-remove", "-z", "--stdin", given=listed(files))

    async def _add(self, files: list[str]) -> None:
        if not files:
            return
        self._tree, calls = None, [self._git(*_ADD, given=listed(files))]
        if len(files) > _MANY_FILES:
            # A second git stores the second half, which the first then finds already there.
            self._git.empty_scratch()
            calls.append(self._git.on_scratch(*_ADD, given=listed(files[len(files) // 2 :])))
        await together(*calls)

    async def _forget_ignored(self) -> bool:
        assert self._rules
        listing = await self._git("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        ignored = set(names(listing)) - self._rules.tracked
        await self._forget(ignored)
        self._state.rules_changed = False
        self._state.recent = {n: at for n, at in self._state.recent.items() if n not in ignored}
        return bool(ignored)

    async def follows(self, name: str) -> bool:
        question = ("check-ignore", "-z", "--stdin")
        code, _ = await self._git.call(*question, given=listed([f"./{name}"]), codes=(0, 1, 128))
        return code == 1 and ".git" not in name.split("/")

    async def between(
        self, first: Snapshot, second: Snapshot, also: Collection[str] = ()
    ) -> dict[str, Change]:
        """The names in `also` are in it even if they are the same in both."""
        if first == second and not also:
            return {}
        output = await self._git("diff-tree", "-r", "-z", "--no-renames", first.tree, second.tree)
        old, new = [await asyncio.to_thread(self._files.load, s.extras) for s in (first, second)]
        changes = await asyncio.to_thread(_changes, output, old, new)
        chmodded = {name for name, _ in old.modes.items() ^ new.modes.items()}
        if rest := {*chmodded, *also} - changes.keys():
            listing = await self._git("ls-tree", "-r", "-z", second.tree)
            changes |= await asyncio.to_thread(_unchanged, listing, rest, old, new)
        # What was there unseen was not created.
        return {n: c for n, c in changes.items() if c.before or not old.hides(n)}

    def keep_only(self, snapshots: Iterable[Snapshot]) -> None:
        self._open()
        self._files.keep_only({self._state.extras or "", *(each.extras for each in snapshots)})
        # Nothing names the latest tree, so it may be pruned.
        self._tree = None


def _unchanged(listing: bytes, wanted: set[str], old: Extras, new: Extras) -> dict[str, Change]:
    """In content, that is."""
    found = {name: Change(name, None, None) for name in wanted if not new.hides(name)}
    for head, _, name in (row.partition("\t") for row in names(listing)):
        if name in wanted:
            mode, _, blob = head.split()
            before, after = (Entry(blob, each.mode(name, mode)) for each in (old, new))
            found[name] = Change(name, before, after)
    return found


def _changes(output: bytes, old: Extras, new: Extras) -> dict[str, Change]:
    changes, rows = {}, names(output)
    for head, name in zip(rows[::2], rows[1::2], strict=True):
        old_mode, new_mode, old_blob, new_blob, _ = head[1:].split()
        before = None if old_mode == _ABSENT else Entry(old_blob, old.mode(name, old_mode))
        after = None if new_mode == _ABSENT else Entry(new_blob, new.mode(name, new_mode))
        changes[name] = Change(name, before, after)
    return changes
