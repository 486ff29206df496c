"""Records what changes while an agent runs whose hooks have not reached us.

Its turn rests from the launch on, so that saves, undos, other agents' turns and what git brings
are left out as from any other. It is recorded only once something else has changed.
"""

import time

from server.review.owner import Owner
from server.review.preview import Caller
from server.turns.archive import Archive
from server.turns.recording import deadlines, opening, overlap
from server.turns.recording.activity import file_time
from server.turns.recording.attribution import Attribution
from server.turns.recording.checkpoints import stamp
from server.turns.recording.open_turns import OpenTurns
from server.turns.records import ConversationId, OpenTurn, Turn
from server.turns.store import scope
from server.turns.store.workspace import Workspace


class UnhookedTurn:
    """The turn of one launch."""

    def __init__(self, turns: OpenTurns, caller: Caller, placed: overlap.Placed) -> None:
        self._turns = turns
        self._caller = caller
        self.workspace: Workspace = placed[0]
        self._opened: OpenTurn = placed[1]

    @classmethod
    async def begin(
        cls, archive: Archive, turns: OpenTurns, conversation_id: ConversationId, caller: Caller
    ) -> "UnhookedTurn | None":
        """Return None if recording is off. It raises what a snapshot raises."""
        if not (caller.folder and archive.policy.current().record_turns):
            return None
        workspace = archive.workspace(await scope.root_of(caller.folder, caller.git_environment))
        workspace.use_environment(caller.git_environment)
        async with workspace.lock:
            at = file_time()
            turn = Turn(caller.name, conversation_id, caller.pid, "", time.time())
            turn.owner = Owner(caller.name, archive.places.describe(workspace.root))
            opened = await opening.open_turn(workspace, turn, await workspace.snapshot(), at)
            opened.is_unhooked = opened.is_cut = opened.is_resting = True
            workspace.history.open[conversation_id] = opened
            turns.save(overlap.meet((workspace, opened), archive.open_turns()))
        archive.changed()
        return cls(turns, caller, (workspace, opened))

    async def has_changes(self) -> bool:
        """Say whether a file has changed that nobody else is known to have changed."""
        workspace, opened = self.workspace, self._opened
        async with workspace.lock:
            at = time.time()
            end = await workspace.snapshot()
            await workspace.store_saves()
            changes = await Attribution(workspace, opened, set()).changes(end, at, None)
        # A file that has become ignored looks deleted.
        changes = [c for c in changes if c.after or not stamp(workspace.root / c.name)]
        return any(not change.uncertain for change in changes)

    def keep(self) -> None:
        """Record it from now on: at each look, and at its end."""
        self._opened.runs_command = True
        self._turns.save([(self.workspace, self._opened)])

    async def end(self) -> None:
        conversation_id = self._opened.turn.session
        await self._turns.end(conversation_id, self._caller, deadlines.from_now(), interrupted=True)
