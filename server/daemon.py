"""The only place where the parts are wired together."""

import asyncio
import os
import signal
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

import structlog

from protocol import viewer
from protocol.control import Join
from protocol.editor import ANSWER_SECONDS
from protocol.errors import FileError
from server import hook
from server.agents import IDES, INTEGRATIONS, PROMPTS_ON_SCREEN
from server.agents.ide import IdeEndpoints, LastDaemon, Services
from server.changesets.changesets import Changesets
from server.changesets.indicators import Indicators
from server.control import record
from server.control.endpoint import ControlEndpoint, remove_socket
from server.control.joins import Joins
from server.control.methods import Controls
from server.control.publishing import Publisher
from server.endpoints.descent import AgentProcesses
from server.endpoints.hook_files import HookFiles
from server.endpoints.hooks import HookEndpoint
from server.endpoints.workspaces import Workspaces
from server.gate import prompting
from server.gate.actions import Action, AgentStart
from server.gate.conversation import Conversation
from server.gate.conversations import Conversations
from server.gate.explaining import Explainer
from server.gate.gatekeeper import Gatekeeper
from server.gate.launches import Launches
from server.gate.owners import Owners
from server.gate.policy import Policy
from server.gate.recording import Recording
from server.gate.requests import Requests
from server.gate.rests import Rests
from server.gate.shut_gates import ShutGates
from server.notifications.delivery import Delivery
from server.notifications.notifier import Notifier
from server.notifications.turn_ends import TurnEnds
from server.notifications.waits import Waits
from server.review.changes import Changes
from server.review.endings import STOPPED
from server.review.preview import Caller, Preview
from server.review.registry import Registry
from server.review.reviewer import Reviewers
from server.reviewers.decisions import Decisions
from server.reviewers.neovim.reviewer import NeovimReviewer
from server.reviewers.services import Services as ReviewerServices
from server.reviewers.turn_notices import TurnNotices
from server.reviewers.web.reviewer import WebReviewer
from server.sessions import endpoint as viewers
from server.sessions.roster import Sessions
from server.system import paths
from server.turns.archive import Archive
from server.turns.recording import saves
from server.turns.recording.recorder import Recorder

log = structlog.get_logger()

# How long a stop waits for agents and reviewers to take their last messages. It outlasts a question
# to a busy editor, so that such a call gets its error.
_FLUSH_SECONDS = ANSWER_SECONDS + 0.5


def _log_opened(preview: Preview) -> None:
    log.info("preview opened", id=preview.id, path=str(preview.path), agent=preview.caller.name)


def _log_ended(preview: Preview) -> None:
    log.info("preview ended", id=preview.id, ending=preview.outcome and preview.outcome.ending)


def _clear_up_after_last_daemon() -> LastDaemon:
    """Remove its socket. The caller holds the lock, so it is dead, whoever has its pid now."""
    if (last := record.read()) is None:
        return LastDaemon()
    remove_socket(last.address)
    return LastDaemon(last.pid, last.port, last.lockfiles)


class Daemon:
    """Run it only while holding the single-daemon lock."""

    def __init__(self) -> None:
        self._registry = Registry()
        self._workspaces = Workspaces()
        self._changes = Changes()
        self._policy = Policy()
        reviewers = self._reviewers = Reviewers()
        self._ending = asyncio.Event()
        # A stop ends the sessions and opens the gates. No other end of the daemon does.
        self._is_stop = False
        self._sessions = Sessions(PROMPTS_ON_SCREEN, INTEGRATIONS)
        self._agents = AgentProcesses(
            INTEGRATIONS, lambda: [c.pid for c in self._callers()], self._sessions.holder_pids
        )
        recording = self._wire_turns()
        conversations = Conversations(self._policy, self._changes, reviewers)
        self._turns.comments.prompter = partial(prompting.prompt, conversations, self._sessions)
        self._rests = Rests(conversations, self._recorder)
        self._decisions = Decisions(self._registry, reviewers, self._rests)
        self._wire_notifications(conversations)
        self._wire_reviewers()
        self._joins = Joins(self._workspaces, reviewers.editors, self._policy)
        self._wire_resuming(conversations)
        self._shut_gates = ShutGates(conversations, self._policy)
        owners = Owners(conversations, self._turns.archive.places, self._sessions.name_of)
        self._gatekeeper = Gatekeeper(
            self._registry,
            reviewers,
            conversations,
            self._rests,
            recording,
            Explainer(owners, reviewers),
            Requests(self._registry, reviewers, owners, self._sessions),
            self._callers,
        )
        self._ides = IdeEndpoints(IDES, Services(self._gatekeeper, reviewers, self._workspaces))
        self._registry.on_open += [_log_opened, reviewers.opened, self._changes.follow]
        self._registry.on_end += [_log_ended, reviewers.closed, self._changes.follow]
        self._registry.on_open += [self._sessions.follow]
        self._registry.on_end += [self._sessions.follow]
        self._registry.requests.on_open += [reviewers.request_opened, self._sessions.follow_request]
        self._registry.requests.on_end += [reviewers.request_ended, self._sessions.follow_request]
        self._sessions.on_shown.append(reviewers.editors.move_home)
        self._gatekeeper.on_state.append(self._sessions.hooked)
        self._turns.on_write.append(self._gatekeeper.writes.overtake)

    def _wire_turns(self) -> Recording:
        editors = self._reviewers.editors
        archive = Archive(paths.state_folder() / "turns", self._policy)
        archive.places.sources.append(lambda: map(Path, self._workspaces.all()))
        recorder = self._recorder = Recorder(archive)
        self._turns = Changesets(archive, recorder, editors.unsaved)
        archive.on_change.append(Indicators(archive, self._changes).update)
        archive.on_notice.append(self._reviewers.notice)
        recorder.on_end.append(TurnNotices(self._reviewers).ended)
        self._turns.on_write.append(editors.expect)
        self._registry.on_end.append(partial(saves.follow, archive))
        self._registry.on_end.append(self._turns.follow)
        editors.on_save.append(partial(saves.saved, archive))
        self._launches = Launches(recorder, self._reviewers.notice)
        return Recording(archive, recorder, self._launches, self._turns.comments)

    def _wire_resuming(self, conversations: Conversations) -> None:
        def follow(conversation: Conversation, action: Action) -> None:
            if isinstance(action, AgentStart) and action.clears:
                self._sessions.cleared(conversation.caller, conversation.id[0])

        conversations.on_action.append(follow)
        conversations.on_hook.append(
            lambda each: self._sessions.heard(each.caller, *each.id, is_prompted=each.is_working)
        )

    def _wire_notifications(self, conversations: Conversations) -> None:
        reviewers = self._reviewers
        places = self._turns.archive.places
        delivery = Delivery(partial(reviewers.notice, None))
        reviewers.on_change.append(delivery.report_unheard)
        notifier = self._notifier = Notifier(self._policy, delivery)
        self._waits = Waits(self._registry, self._sessions, reviewers, places)
        self._waits.on_begin.append(notifier.add)
        self._waits.on_end.append(notifier.remove)
        conversations.on_action.append(TurnEnds(notifier, self._policy, reviewers, places).follow)

    def _wire_reviewers(self) -> None:
        services = ReviewerServices(
            self._registry,
            self._reviewers,
            self._decisions,
            self._policy,
            self._changes,
            self._sessions,
            self._workspaces,
            self._turns,
            self._recorder,
            self._agents,
            self._rests,
            self._waits,
        )
        self._reviewers.add(NeovimReviewer(services))
        self._reviewers.add(WebReviewer(services))

    async def run(self, first: Join) -> None:
        self._stop_on_signals()
        async with AsyncExitStack() as ide, AsyncExitStack() as ways_in:
            await ide.enter_async_context(self._turns.archive.kept())
            await ide.enter_async_context(self._sessions.linked())
            self._shut_gates.restore()
            self._joins.restore()
            self._recorder.resume()
            await ide.enter_async_context(self._launches.watching())
            await ide.enter_async_context(self._ides.listening(_clear_up_after_last_daemon()))
            await self._open_ways_in(ways_in)
            self._reach_earlier_agents()
            self._join(first)
            log.info("serving", port=self._ides.port, workspaces=self._workspaces.all())
            async with asyncio.TaskGroup() as tasks:
                reviewing = [tasks.create_task(reviewer.run()) for reviewer in self._reviewers]
                reviewing.append(tasks.create_task(self._rests.watch()))
                reviewing.append(tasks.create_task(self._notifier.run()))
                publishing = tasks.create_task(self._publisher.keep())
                try:
                    await self._ending.wait()
                    self._registry.stop(STOPPED)
                    await self._sessions.finish(ends_all=self._is_stop)
                finally:
                    publishing.cancel()
                    self._registry.stop(STOPPED)
                    # Early, so that nobody joins a daemon that is about to go.
                    await ways_in.aclose()
                    await self._gatekeeper.writes.stop()
                    await self._gatekeeper.explainer.stop()
                    await self._gatekeeper.requests.stop()
                    await self._flush()
                # Before the reviewers, which their handlers use.
                await ide.aclose()
                for task in reviewing:
                    task.cancel()
        log.info("stopped")

    async def _open_ways_in(self, stack: AsyncExitStack) -> None:
        """Open the control socket, and write the files through which the daemon is found."""
        control = ControlEndpoint(
            Controls(
                self._registry,
                self._changes,
                self._policy,
                self._reviewers,
                self._decisions,
                self._workspaces,
                self._sessions,
                self._ides.port,
                self._ides.lockfiles,
                agents=self._ides.agents,
                join=self._join,
                stop=self._stop,
                leave=self._leave,
                turns=self._turns,
                launches=self._launches,
                rests=self._rests,
            ),
            self._agents,
            {
                hook.GREETING: HookEndpoint(self._gatekeeper, INTEGRATIONS, self._agents).serve,
                viewer.GREETING: partial(viewers.serve, self._sessions),
            },
        )
        await stack.enter_async_context(control.listening())
        self._publisher = Publisher(
            control,
            HookFiles(INTEGRATIONS, self._shut_gates),
            self._ides.port,
            self._ides.lockfiles,
        )
        self._publisher.write_hook_files()
        stack.callback(lambda: self._publisher.withdraw(is_stop=self._is_stop))
        stack.callback(self._ides.hide)

    def _callers(self) -> list[Caller]:
        """The agents that have an IDE connection."""
        return self._ides.callers()

    def _join(self, join: Join) -> None:
        self._joins.add(join)
        self._ides.reach(join.lockfile_folders)
        self._publisher.write_record()

    def _reach_earlier_agents(self) -> None:
        for folders in self._joins.lockfile_searches():
            try:
                self._ides.reach(folders)
            except FileError as error:
                log.warning("an agent of the last daemon cannot reconnect", cause=str(error))

    def _stop(self) -> None:
        self._is_stop = self._is_stop or not self._ending.is_set()
        self._ending.set()

    def _leave(self) -> None:
        self._joins.hand_on()
        self._ending.set()

    def _hang_up(self) -> None:
        """Sessions are there to outlive a terminal and a login, also the daemon's own."""
        runs = any(each.state != "exited" for each in self._sessions.summaries())
        (self._leave if runs else self._stop)()

    def _stop_on_signals(self) -> None:
        loop = asyncio.get_running_loop()
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            # Windows has no SIGHUP, and `nohup` asks that it stay ignored.
            number = getattr(signal, name, None)
            if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
                if os.name == "posix":
                    loop.add_signal_handler(
                        number, self._hang_up if name == "SIGHUP" else self._stop
                    )
                else:
                    signal.signal(number, lambda *_: loop.call_soon_threadsafe(self._stop))

    async def _flush(self) -> None:
        try:
            async with asyncio.timeout(_FLUSH_SECONDS):
                await self._ides.flush()
                await self._reviewers.flush()
        except TimeoutError:
            log.warning("stopping although an agent or a reviewer is not reading")
