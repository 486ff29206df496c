"""All that waits for the person, in every project: the queue, and sessions at a prompt."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from protocol.editor import Longest
from protocol.session import SessionSummary
from server.notifications.matters import Matter
from server.review.owner import Owner
from server.review.preview import Caller, Preview
from server.review.registry import Registry
from server.review.request import Request
from server.review.reviewer import Reviewers
from server.sessions.roster import Sessions
from server.turns.places import Places, checkout_of


class Waits:
    """Follows the queue and the sessions. `on_begin` and `on_end` hear of each wait."""

    def __init__(
        self, registry: Registry, sessions: Sessions, reviewers: Reviewers, places: Places
    ) -> None:
        self._queue = registry.queue
        self._sessions = sessions
        self._reviewers = reviewers
        self._places = places
        # By an item's id, or by a session's pid, which a rename keeps. The oldest comes first.
        self._waits: dict[str | int, Matter] = {}
        self.on_begin: list[Callable[[Matter], None]] = []
        self.on_end: list[Callable[[Matter], None]] = []
        # Each hears when `longest` may have changed.
        self.on_change: list[Callable[[], None]] = []
        self._queue.on_open.append(self._opened)
        self._queue.on_end.append(self._ended)
        sessions.on_change.append(self._follow_sessions)

    def longest(self) -> Longest:
        key = next(iter(self._waits), None)
        if isinstance(key, int):
            names = {each.pid: each.name for each in self._sessions.summaries()}
            return Longest(session=names.get(key))
        return Longest(id=key)

    def _opened(self, item: Preview | Request) -> None:
        if item.outcome is not None:
            return
        sees = partial(self._is_looking, item.caller)
        if isinstance(item, Preview):
            matter = Matter("edit", item.caller, item.owner, item.display_path, sees)
        else:
            matter = Matter(item.kind, item.caller, item.owner, item.title, sees)
        self._begin(item.id, matter)
        self._follow_sessions()

    def _ended(self, item: Preview | Request) -> None:
        self._end(item.id)
        self._follow_sessions()

    def _follow_sessions(self) -> None:
        """A session counts only while nothing on the queue says what it waits for."""
        waiting = {each.pid: each for each in self._sessions.summaries() if each.state == "waiting"}
        for item in self._queue.pending() if waiting else ():
            waiting.pop(item.caller.leader or 0, None)
        for pid in [key for key in self._waits if isinstance(key, int) and key not in waiting]:
            self._end(pid)
        for pid, session in waiting.items():
            if pid not in self._waits:
                self._begin(pid, self._of_session(session))
        for listener in self.on_change:
            listener()

    def _of_session(self, session: SessionSummary) -> Matter:
        folder = Path(session.folder)
        caller = Caller(session.name, session.pid, folder, leader=session.pid)
        owner = Owner(session.name, self._places.describe(checkout_of(folder)))
        sees = partial(self._reviewers.sees_terminal, caller)
        return Matter("session", caller, owner, "waits for an answer in its terminal", sees)

    async def _is_looking(self, caller: Caller) -> bool:
        """Someone who reads one item of a project has its others before them too."""
        for item in self._queue.pending():
            if item.caller.folder == caller.folder and await self._reviewers.is_looking(item):
                return True
        return await self._reviewers.sees_terminal(caller)

    def _begin(self, key: str | int, matter: Matter) -> None:
        self._waits[key] = matter
        for listener in self.on_begin:
            listener(matter)

    def _end(self, key: str | int) -> None:
        if matter := self._waits.pop(key, None):
            for listener in self.on_end:
                listener(matter)
