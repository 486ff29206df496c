"""Tells the person, in every reviewer, that a turn has ended."""

from server.review.preview import Caller
from server.review.reviewer import Reviewers
from server.turns.records import Turn
from server.turns.store.workspace import Workspace


class TurnNotices:
    """Announces a turn's unreviewed files. Each reason for not recording is given only once."""

    def __init__(self, reviewers: Reviewers) -> None:
        self._reviewers = reviewers
        self._told: set[tuple[Workspace, str]] = set()

    def ended(self, workspace: Workspace, turn: Turn, caller: Caller) -> None:
        if turn.problem and (workspace, turn.problem) not in self._told:
            text = f"{turn.shown_owner.name}'s turn is not recorded: {turn.problem}"
            if self._reviewers.notice(caller, text):
                self._told.add((workspace, turn.problem))
        elif count := len(turn.unreviewed):
            text = f"{turn.shown_owner.name} changed {count:,} file{'s' * (count != 1)}"
            self._reviewers.notice(caller, text, warning=False, command=f"turn {turn.id}")
