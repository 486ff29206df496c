"""Which two states of a workspace a changeset compares, and the hunks between them."""

from typing import Literal, Self

from pydantic import model_validator

from protocol.base import Model, ShortText
from protocol.session import Word

ScopeKind = Literal["unreviewed", "turn", "from", "uncommitted", "branch"]


class Scope(Model):
    """Names a changeset. A listing gives it back completed, and later calls pass that one."""

    kind: ScopeKind
    # For "turn" and "from": the turn's id.
    turn: ShortText | None = None
    # For the others: an absolute folder in the workspace.
    folder: Word | None = None
    # For "branch": the ref. Without one, it is the repository's main branch.
    base: ShortText | None = None
    # For "unreviewed": when the review began. Files that were read since then stay in its list.
    began: float | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        needed = "turn" if self.kind in ("turn", "from") else "folder"
        if not getattr(self, needed):
            raise ValueError(f'the scope "{self.kind}" needs a {needed}')
        return self

    @property
    def is_of_git(self) -> bool:
        return self.kind in ("uncommitted", "branch")


class Lines(Model):
    """`count` lines from `line` on, counting from 1. With none, the place above `line`."""

    line: int
    count: int


class Hunk(Model):
    """One run of changed lines, with no context."""

    old: Lines
    new: Lines
    # The parts of `new` that have changed since the person last read it. With none, it is read.
    unread: list[Lines]
