"""Decides when the person is told of the open matters."""

import asyncio
import time
from contextlib import suppress

from server.gate.policy import Policy
from server.notifications.delivery import Delivery
from server.notifications.matters import Matter, message

# A message is held back until nothing new has come for this long, but no longer than the second.
_QUIET_SECONDS = 0.5
_BURST_SECONDS = 3.0
# The least pause before another look at whether the person has turned away.
_LOOK_SECONDS = 1.0
# A window can keep the focus with nobody in front of it, so a wait this long is told in any case.
_ABSENT_SECONDS = 300.0


class Notifier:
    """Keeps the matters that the person has not been told of, each with the time when it is due."""

    def __init__(self, policy: Policy, delivery: Delivery) -> None:
        self._policy = policy
        self._delivery = delivery
        # Oldest first. None stands for one that has only just come.
        self._due: dict[Matter, float | None] = {}
        self._changed = asyncio.Event()

    def add(self, matter: Matter) -> None:
        self._due[matter] = None
        self._changed.set()

    def remove(self, matter: Matter) -> None:
        self._due.pop(matter, None)
        self._changed.set()

    async def run(self) -> None:
        """Run until cancelled."""
        async with asyncio.TaskGroup() as deliveries:
            while True:
                self._changed.clear()
                seconds = self._seconds_left()
                if seconds is None or seconds > 0:
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._changed.wait(), seconds)
                elif matters := await self._take_unseen():
                    command = self._policy.written().notify_command
                    deliveries.create_task(self._delivery.send(message(matters), command))

    def _seconds_left(self) -> float | None:
        """Give the new matters their times, and return how long it is until the next message."""
        if not self._due:
            return None
        if new := [matter for matter, due in self._due.items() if due is None]:
            after = self._policy.written().notify_after_seconds
            self._due |= {matter: matter.since + after * (matter.kind != "turn") for matter in new}
        first = min(filter(None, self._due.values()))
        quiet = next(reversed(self._due)).since + _QUIET_SECONDS
        return max(first, min(quiet, first + _BURST_SECONDS)) - time.monotonic()

    async def _take_unseen(self) -> list[Matter]:
        """Take the matters to tell of now. A wait that is due takes the younger ones with it."""
        now = time.monotonic()
        due = {matter for matter, at in self._due.items() if at is not None and at <= now}
        unseen = await self._unseen(due)
        if any(matter.kind != "turn" for matter in unseen):
            unseen |= await self._unseen(self._due.keys() - due)
        # Some may have been answered while the reviewers were asked.
        taken = [matter for matter in self._due if matter in unseen]
        again = now + max(self._policy.written().notify_after_seconds, _LOOK_SECONDS)
        for matter in self._due.keys() & (due | unseen):
            if matter in unseen or matter.kind == "turn":
                matter.is_told = True
                del self._due[matter]
            else:
                self._due[matter] = again
        return taken

    async def _unseen(self, matters: set[Matter]) -> set[Matter]:
        # An agent's matters of one kind share one answer, since a patch may have hundreds of files.
        answers: dict[object, bool] = {}
        unseen = set()
        for matter in matters:
            key = matter.kind, matter.caller.pid, matter.caller.folder
            if key not in answers:
                answers[key] = await matter.is_looked_at()
            if not answers[key] or time.monotonic() - matter.since > _ABSENT_SECONDS:
                unseen.add(matter)
        return unseen
