"""Judges which names a workspace ignores, each by the rules of the checkout that it lies in."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace

from server.review.privacy import is_private
from server.system import paths
from server.turns.store import scope
from server.turns.store.checkouts import Checkout, Rules, Stamp
from server.turns.store.extras import folders_of
from server.turns.store.git import Git, listed, names


class Ignoring:
    """The ignore rules of one workspace, and the verdicts that they have given.

    A checkout is known by its folder from the root, with its slash; the root's is "". A folder's
    name ends in a slash everywhere here.
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._environment: dict[str, str] = {}
        self._checkouts: dict[str, Checkout] = {}
        # The repository around the workspace, if that is not its top: it may be an ignored folder.
        self._enclosing: Checkout | None = None
        self._rules: dict[str, Rules] = {}
        # The state of the .gitignore file of each folder that has one.
        self._ignore_files: dict[str, Stamp] = {}
        # Whether each name is ignored, by the rules as they are now.
        self._verdicts: dict[str, bool] = {}
        # Files that were recorded may be ignored by now. Whoever judges them again resets this.
        self.has_changed = True

    def use_environment(self, environment: Mapping[str, str]) -> None:
        if environment != self._environment:
            self._environment = dict(environment)
            self._checkouts.clear()
            self._enclosing = None

    def checkout(self, folder: str) -> Checkout:
        if folder not in self._checkouts:
            self._checkouts[folder] = Checkout(self._git.root / folder, self._environment)
        return self._checkouts[folder]

    async def refresh(self, checkouts: Collection[str], ignore_files: Mapping[str, Stamp]) -> None:
        """Read these checkouts' rules, and note the state of each given folder's .gitignore."""
        rules = {folder: await self._rules_of(folder) for folder in checkouts}
        same_files = all(self._ignore_files.get(name) == now for name, now in ignore_files.items())
        if not (same_files and rules.items() <= self._rules.items()):
            self._rules |= rules
            stamps = self._ignore_files | dict(ignore_files)
            self._ignore_files = {name: stamp for name, stamp in stamps.items() if stamp}
            self._verdicts.clear()
            self.has_changed = True

    async def _rules_of(self, folder: str) -> Rules:
        rules = await self.checkout(folder).rules()
        root = self._git.root
        if folder:
            return rules
        if not (top := scope.enclosing(root)):
            self._enclosing = None
            return rules
        if not (self._enclosing and self._enclosing.top == top):
            self._enclosing = Checkout(top, self._environment)
        outer = await self._enclosing.rules()
        patterns = scope.inherited_patterns(root, top, outer.excludes)
        return replace(outer, excludes=patterns, tracked=frozenset())

    def keep_only(self, checkouts: Collection[str], entries: Collection[str]) -> None:
        """Forget all other checkouts, and the verdicts on all other names."""
        if gone := self._rules.keys() - checkouts:
            self._rules = {name: each for name, each in self._rules.items() if name not in gone}
            self._checkouts = {n: each for n, each in self._checkouts.items() if n not in gone}
            self._verdicts.clear()
            self.has_changed = True
        self._verdicts = {name: each for name, each in self._verdicts.items() if name in entries}

    async def ignored(self, checkout: str, entries: Collection[str]) -> set[str]:
        """Those of a checkout's entries that it ignores. `refresh` must have read its rules."""
        if unknown := [name for name in entries if name not in self._verdicts]:
            found = await self._ask_git(checkout, unknown)
            self._verdicts |= {name: name in found for name in unknown}
        return {name for name in entries if self._verdicts[name]}

    async def is_ignored(self, name: str) -> bool:
        """The verdict on any one name, which need not exist."""
        checkout = max(("", *(each for each in folders_of(name) if each in self._rules)), key=len)
        await self.refresh([checkout], {})
        return bool(await self._ask_git(checkout, [name]))

    async def _ask_git(self, checkout: str, entries: Collection[str]) -> set[str]:
        rules = self._rules[checkout]
        # The private repository asks, so the answer is the same where git refuses the user's.
        file = self._git.folder / "info/exclude"
        paths.write_private(file, "")
        file.write_bytes(os.fsencode(rules.excludes))
        # The dot keeps git from reading a name that starts with a colon as a pathspec.
        asked = {f"./{name.removeprefix(checkout).rstrip('/')}": name for name in entries}
        words = ("-c", f"core.ignoreCase={rules.ignores_case}", "check-ignore", "--no-index")
        _, output = await self._git.call(
            *words, "-z", "--stdin", given=listed(asked), within=checkout, codes=(0, 1)
        )
        tracked = {checkout + name for name in rules.tracked}
        leading_there = {folder for name in tracked for folder in folders_of(name)}
        ignored = {asked[name] for name in names(output)}
        if self._enclosing and not checkout:
            # Nobody lists the secrets of a folder that is ignored whole.
            ignored.update(filter(is_private, entries))
        return ignored - tracked - leading_there
