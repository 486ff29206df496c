"""What the control socket and the web page can ask about turns."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from protocol import turn as wire
from protocol.base import Model
from server.changesets.changesets import Changesets
from server.review.files import resolve
from server.system.rpc import Later, Methods

C = TypeVar("C")
P = TypeVar("P", bound=Model)


async def _list(changesets: Changesets, ask: wire.ListTurns) -> Model:
    if ask.folder is None:
        return changesets.listed(changesets.archive.workspaces.values())
    workspace = changesets.archive.around(resolve(ask.folder, None))
    return await changesets.look([workspace] if workspace else [])


async def _files(changesets: Changesets, ask: wire.AskFiles) -> Model:
    return changesets.files(ask)


def add_to(methods: Methods[C], changesets: Callable[[C], Changesets]) -> None:
    """Add the `turn/` methods. Each goes on to its end even if its caller leaves."""

    def add(
        name: str, model: type[P], handler: Callable[[Changesets, P], Awaitable[Model]]
    ) -> None:
        @methods.add(f"turn/{name}", model)
        async def _call(context: C, params: P) -> Later:
            own = changesets(context)
            return Later(lambda: own.archive.finish(handler(own, params)))

    add("list", wire.ListTurns, _list)
    add("files", wire.AskFiles, _files)
    add("patch", wire.AskPatch, Changesets.patch)
    add("show", wire.OneFile, Changesets.shown)
    add("keep", wire.AskKeep, Changesets.keep)
    add("undo", wire.AskUndo, Changesets.undo)
    add("decide", wire.DecideFile, Changesets.decide)
