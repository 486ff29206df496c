"""Builds the changeset of each scope."""

import asyncio
from dataclasses import replace
from pathlib import Path

from protocol.errors import TurnError
from protocol.scope import Scope
from server.changesets import chains, folding, git_scopes
from server.changesets.chains import Chain
from server.changesets.changeset import Changeset
from server.changesets.readings import differences, split
from server.changesets.recent import Recent
from server.changesets.repository import Repository
from server.changesets.texts import Texts
from server.review.files import resolve
from server.turns.archive import Archive
from server.turns.records import Change, Entry, Fix, Turn
from server.turns.store import folder_changes, worktrees
from server.turns.store import scope as recorded
from server.turns.store.workspace import Workspace


def _stand_in(turns: list[Turn], changes: list[Change]) -> Turn:
    """Return one turn that does what these did together."""
    joined = Turn(" and ".join(dict.fromkeys(t.agent for t in turns)), ("", ""), None, "", 0.0)
    joined.id = turns[0].id if turns else joined.id
    joined.changes = changes
    for turn in turns:
        for name, (before, after) in turn.folders.items():
            joined.folders[name] = joined.folders.get(name, (before,))[0], after
        for name, (old, new) in turn.attributes.items():
            joined.attributes[name] = joined.attributes.get(name, (old,))[0], new
        joined.unrecorded |= {f"turn {turn.id}": turn.problem} if turn.problem else turn.unrecorded
    return joined


def _with_fixes(changeset: Changeset) -> Changeset:
    changes = []
    unfixed = {}
    for change in changeset.changes:
        fix = changeset.parts[change.name][-1][1].fix
        if fix and fix.over == change.now and change.review != "undone":
            unfixed[change.name] = change
            changes.append(replace(change, after=fix.saved, kept=None))
        else:
            changes.append(change)
    return replace(changeset, changes=changes, unfixed=unfixed)


def _counts(texts: Texts) -> tuple[int | None, int | None]:
    if not (texts.old.encoding and texts.new.encoding):
        return None, None
    hunks = differences(split(texts.old_lines), split(texts.new_lines))
    return sum(len(hunk.new) for hunk in hunks), sum(len(hunk.old) for hunk in hunks)


class Scopes:
    """Finds changesets. It remembers what is costly to find, so that the next file is cheap."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        # The last look at each scope of git's, with the commit that was checked out.
        self._compared = Recent[Scope, tuple[Changeset, str | None]](8)
        # For each review of what is unreviewed, the turn ids and names that it has listed.
        self._listed = Recent[Scope, set[tuple[str, str]]](32)
        self._folded = Recent[tuple[Path, tuple[str, ...]], dict[str, str]](16)
        # By a change's version.
        self._counts = Recent[str, tuple[int | None, int | None]](20_000)

    def workspace(self, scope: Scope) -> Workspace:
        if not scope.folder or scope.kind in ("turn", "from"):
            return self._archive.find(scope.turn or "")[0]
        folder = resolve(scope.folder, None)
        top = worktrees.top_of(folder)
        if not scope.is_of_git:
            # With no turn there is nothing to store, so the archive need not hear of it.
            return self._archive.around(folder) or self._archive.unlisted(top or folder)
        if not top:
            raise TurnError(f"{folder} is not in a git repository")
        recorded.check(top)
        return self._archive.workspace(top)

    async def find(self, scope: Scope, *, looks: bool, name: str | None = None) -> Changeset:
        """Return a scope's changeset. No workspace's lock may be held.

        Without `looks`, git is asked again only if HEAD has moved, or the named file has changed.
        """
        workspace = self.workspace(scope)
        if scope.is_of_git:
            scope = Scope(kind=scope.kind, folder=str(workspace.root), base=scope.base)
            return await self._of_git(workspace, scope, looks, name)
        if scope.kind == "turn":
            changeset = self.of_turn(*self._archive.find(scope.turn or ""))
        else:
            changeset = await self.of_turns(workspace, scope)
        changeset = await self._counted(_with_fixes(changeset))
        return await self._with_folds(changeset, looks=looks)

    @staticmethod
    def of_turn(workspace: Workspace, turn: Turn) -> Changeset:
        return Changeset(
            workspace,
            Scope(kind="turn", turn=turn.id),
            f"Turn {turn.id}",
            turn,
            turn.changes,
            {change.name: [(turn, change)] for change in turn.changes},
            folder_changes.own_steps(turn),
            turn.unrecorded,
        )

    async def of_turns(self, workspace: Workspace, scope: Scope) -> Changeset:
        turns = workspace.history.turns
        if scope.kind == "from":
            first = self._archive.find(scope.turn or "")[1]
            if first.undoes:
                raise TurnError(f"{first.id} is an undo. Name an agent's turn")
            turns = [turn for turn in turns if turn.sequence >= first.sequence and not turn.undoes]
            found = chains.of(turns, lambda _, __: True)
            subject = f"The work since turn {first.id}"
        else:
            scope = Scope(kind="unreviewed", folder=str(workspace.root), began=scope.began)
            found = self._unreviewed(workspace, scope)
            ids = {turn.id for chain in found for turn, _ in chain.parts}
            turns = [turn for turn in turns if turn.id in ids]
            subject = "The unreviewed work"
        changes = [await chains.joined(workspace, chain) for chain in found]
        turn = _stand_in(turns, changes)
        parts = {chain.name: chain.parts for chain in found}
        folders = folder_changes.own_steps(turn)
        return Changeset(workspace, scope, subject, turn, changes, parts, folders, turn.unrecorded)

    def _unreviewed(self, workspace: Workspace, scope: Scope) -> list[Chain]:
        listed = self._listed.get(scope, set())
        if scope.began:
            self._listed[scope] = listed
        found = chains.of(
            workspace.history.turns, lambda turn, c: not c.review or (turn.id, c.name) in listed
        )
        listed.update((turn.id, change.name) for chain in found for turn, change in chain.parts)
        return found

    async def fix(self, path: Path, data: bytes) -> None:
        """Show these bytes in place of what the latest turn made of a file."""
        for workspace in list(self._archive.workspaces.values()):
            if not (name := workspace.name_of(path)):
                continue
            async with workspace.lock:
                parts = [
                    (turn, change)
                    for turn in workspace.history.turns
                    for change in turn.changes
                    if change.name == name and change.review != "undone" and not turn.undoes
                ]
                for turn, change in parts[-1:]:
                    if (file := change.now) and not file.is_link:
                        change.fix = Fix(file, Entry(await workspace.objects.put(data), file.mode))
                        await workspace.history.save(turn)

    async def _counted(self, changeset: Changeset) -> Changeset:
        """Count the lines of the changes that are not just as a turn recorded them."""
        made = [c for c in changeset.changes if c is not changeset.parts[c.name][0][1]]
        versions = [change.version for change in made]
        due = [c for c, version in zip(made, versions, strict=True) if version not in self._counts]
        async for some in changeset.texts(due):
            counts = await asyncio.to_thread(list, map(_counts, some))
            self._counts.update(zip((each.change.version for each in some), counts, strict=True))
        for change, version in zip(made, versions, strict=True):
            change.added, change.removed = self._counts.get(version, (0, 0))
        return changeset

    async def _with_folds(self, changeset: Changeset, *, looks: bool) -> Changeset:
        key = (changeset.root, tuple(change.name for change in changeset.changes))
        if (looks or key not in self._folded) and changeset.root.is_dir() and key[1]:
            self._folded[key] = await folding.folded(changeset.workspace.checkout(""), key[1])
        return replace(changeset, folded=self._folded.get(key, {}))

    async def _of_git(
        self, workspace: Workspace, scope: Scope, looks: bool, name: str | None
    ) -> Changeset:
        head = await workspace.checkout("").head()
        last, last_head = self._compared.get(scope, (None, None))
        if last and not looks and head == last_head and (not name or await last.is_current(name)):
            return last
        repository = Repository(workspace.root, workspace.history.environment)
        scope, base = await git_scopes.base_of(repository, scope, head)
        comparison = git_scopes.Comparison(repository, base)
        await comparison.look()
        subject = "The branch" if scope.kind == "branch" else "The uncommitted work"
        turn = _stand_in([], comparison.changes)
        turn.id = f"{scope.kind} work"
        found = Changeset(workspace, scope, subject, turn, turn.changes, comparison=comparison)
        found = await self._with_folds(found, looks=True)
        self._compared[scope] = found, head
        return found
