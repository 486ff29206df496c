"""Makes the list of a changeset's files, or only of those rows that its caller lacks."""

from protocol import turn as wire
from protocol.scope import Scope
from server.changesets import showing
from server.changesets.changeset import Changeset
from server.changesets.recent import Recent
from server.changesets.work import Works
from server.review.preview import new_id

# By name, each row with all that it was made from.
_Rows = dict[str, tuple[object, wire.ListedFile]]


class Listings:
    """Remembers the last listings, and what the command line has printed."""

    def __init__(self, works: Works) -> None:
        self._works = works
        self._revisions = Recent[str, _Rows](32)
        # By scope, its files as the command line last printed them. Other reviewers remember
        # what they showed, but a command has exited by the time that the person decides.
        self._printed = Recent[Scope, dict[str, object]](100)

    @staticmethod
    def _key(changeset: Changeset) -> Scope:
        return changeset.scope.model_copy(update={"began": None})

    def print(self, whole: Changeset, part: Changeset) -> None:
        key = self._key(whole)
        self._printed[key] = self._printed.get(key, whole.states) | part.states

    def printed(self, part: Changeset) -> str | None:
        """Return the version that these files had when they were last printed."""
        states = self._printed.get(self._key(part))
        return None if states is None else part.version_of(states)

    def of(self, part: Changeset, known: str | None) -> wire.ChangesetFiles:
        had = self._revisions.get(known or "")
        rows = self._rows(part, had or {})
        revision = known if known and rows == had else new_id()
        self._revisions[revision] = rows
        unread = sum(not change.review for change in part.changes)
        return wire.ChangesetFiles(
            scope=part.scope,
            workspace=str(part.root),
            title=showing.title(part),
            progress=showing.progress(part),
            turn=showing.summary(part.root, part.turn) if part.scope.kind == "turn" else None,
            files=[row[1] for name, row in rows.items() if not had or had.get(name) is not row],
            gone=None if had is None else [name for name in had if name not in rows],
            revision=revision,
            unread=unread,
            comments=sum(len(w.comments) for w in self._works if w.root == str(part.root)),
            next=part.following(""),
            notes=showing.notes(part),
            version=part.version,
            printed=self.printed(part),
        )

    def _rows(self, part: Changeset, had: _Rows) -> _Rows:
        works = {change.name: work for change, work in self._works.on(part.root, part.changes)}
        rows = {}
        for change in part.changes:
            name = change.name
            work = works.get(name)
            marks = (
                part.folded.get(name),
                len(work.comments) if work else 0,
                bool(work and work.correction),
                bool(change.review) and name in part.staged,
            )
            made_from = (
                part.root,
                change.before,
                change.now,
                change.old_name,
                change.uncertain,
                change.review,
                marks,
            )
            row = had.get(name)
            is_same = row and row[0] == made_from
            rows[name] = (
                row if row and is_same else (made_from, showing.row(part.root, change, *marks))
            )
        return rows
