"""The endpoints that agents take for an IDE: what each must offer, and all of them as one."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from protocol.control import AgentSummary
from server.review.preview import Caller
from server.system.finding import Finding

if TYPE_CHECKING:
    from server.endpoints.workspaces import Workspaces
    from server.gate.gatekeeper import Gatekeeper
    from server.review.reviewer import Reviewers

# The daemon's answer to `status`.
Status = Mapping[str, Any]


class Services(NamedTuple):
    """The parts of the daemon that an endpoint uses."""

    gatekeeper: "Gatekeeper"
    reviewers: "Reviewers"
    workspaces: "Workspaces"


class LastDaemon(NamedTuple):
    """What the daemon before this one had. If it was killed, its files are still there."""

    pid: int = 0
    port: int = 0
    lockfiles: Sequence[str] = ()


class IdeEndpoint(ABC):
    """A listener for one agent, with the files through which that agent finds it."""

    # A port that the next daemon must take again, and lockfiles that it may have to remove.
    port = 0
    lockfiles: Sequence[Path] = ()
    # For how long its agent tries by itself to reach a new daemon, and what to type after that.
    retry_seconds = 0
    reconnect: str

    @property
    @abstractmethod
    def callers(self) -> list[Caller]:
        """The agents that are connected."""

    @abstractmethod
    def listening(self, last: LastDaemon) -> AbstractAsyncContextManager[None]:
        """Clear up after the last daemon, and listen until the context ends."""

    @abstractmethod
    def hide(self) -> None:
        """Remove the files through which agents find it. Those that are connected stay."""

    def reach(self, lockfile_folders: list[Path]) -> None:  # noqa: B027
        """Make sure that an agent which searches these folders finds it."""

    async def flush(self) -> None:  # noqa: B027
        """Wait until every call that its agents have sent has had its reply."""


@dataclass(frozen=True, kw_only=True)
class Ide:
    """How an agent connects to an IDE. Only `endpoint` runs in the daemon."""

    endpoint: Callable[[Services], IdeEndpoint]
    # Where the agent would look for lockfiles, if it had this process's environment.
    lockfile_folders: Callable[[], list[Path]] = list
    # The variables that decide those folders.
    folder_variables: tuple[str, ...] = ()
    # Variables that lead it to the daemon. Every launch gets them, since any may be a wrapper.
    environment: Callable[[Status], Mapping[str, str]] = lambda _: {}
    # For `doctor`: whether an agent in this folder would get in, and why a question to the editor
    # through the endpoint fails, if it does.
    findings: Callable[[Path, Status], Iterable[Finding]] = lambda *_: ()
    ask_editor: Callable[[Path, Status], str | None] = lambda *_: None


class IdeEndpoints:
    """Every agent's endpoint, as the daemon sees them."""

    def __init__(self, ides: Iterable[Ide], services: Services) -> None:
        self._endpoints = [ide.endpoint(services) for ide in ides]

    @property
    def port(self) -> int:
        return max(each.port for each in self._endpoints)

    def lockfiles(self) -> list[Path]:
        return [path for each in self._endpoints for path in each.lockfiles]

    def callers(self) -> list[Caller]:
        return [caller for each in self._endpoints for caller in each.callers]

    def agents(self) -> list[AgentSummary]:
        return [
            AgentSummary(
                name=caller.name,
                pid=caller.pid,
                folder=str(caller.folder) if caller.folder else None,
                retry_seconds=each.retry_seconds,
                reconnect=each.reconnect,
            )
            for each in self._endpoints
            for caller in each.callers
        ]

    @asynccontextmanager
    async def listening(self, last: LastDaemon) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for each in self._endpoints:
                await stack.enter_async_context(each.listening(last))
                stack.callback(each.hide)
            yield

    def hide(self) -> None:
        for each in self._endpoints:
            each.hide()

    def reach(self, lockfile_folders: Iterable[str]) -> None:
        for each in self._endpoints:
            each.reach([Path(folder) for folder in lockfile_folders])

    async def flush(self) -> None:
        for each in self._endpoints:
            await each.flush()
