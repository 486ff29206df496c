"""What there is to tell the person of, and the words of a message."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from protocol.notification import Notification, NotificationKind
from server.review.owner import Owner
from server.review.preview import Caller

_MOST_LINES = 5
_MOST_FILES = 3
_LINE_CHARACTERS = 300


@dataclass(eq=False)
class Matter:
    """A wait or a turn's end, of which the person is told at most once."""

    kind: NotificationKind
    caller: Caller
    owner: Owner
    # For an edit, its file's display path. Otherwise words that follow the owner's name.
    what: str
    is_looked_at: Callable[[], Awaitable[bool]]
    since: float = field(default_factory=time.monotonic)
    is_told: bool = False


def _plain(text: str) -> str:
    """Names come from agents and from the disk, so they may hold anything."""
    return "".join(each if each.isprintable() else " " for each in text[:_LINE_CHARACTERS])


def _deed(alike: Sequence[Matter]) -> str:
    if alike[0].kind != "edit":
        return alike[0].what + f" ({len(alike)} times)" * (len(alike) > 1)
    names = list(dict.fromkeys(matter.what for matter in alike))
    more = f" and {len(names) - _MOST_FILES:,} more" * (len(names) > _MOST_FILES)
    return f"wants to edit {', '.join(names[:_MOST_FILES])}{more}"


def message(matters: Sequence[Matter]) -> Notification:
    """Say who, where and for what, with a line for each owner and kind. The oldest comes first."""
    groups: dict[tuple[Owner, str], list[Matter]] = {}
    for matter in matters:
        groups.setdefault((matter.owner, matter.kind), []).append(matter)
    lines = [_plain(f"{owner} {_deed(alike)}") for (owner, _), alike in groups.items()]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"and {len(lines) - _MOST_LINES:,} more"]
    first = matters[0]
    count = len({matter.owner for matter in matters})
    if all(matter.kind == "turn" for matter in matters):
        title = f"{count} agents have finished" if count > 1 else f"{first.owner.name} has finished"
    else:
        title = f"{count} agents need you" if count > 1 else f"{first.owner.name} waits for you"
    return Notification(
        title=_plain(title),
        text="\n".join(lines),
        kind=first.kind,
        agent=first.caller.name,
        workspace=str(first.caller.folder or "").encode(errors="replace").decode(),
    )
