"""What the control socket and the web page can ask about turns and other changesets."""

from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from protocol import turn as wire
from protocol.base import Model
from protocol.errors import TurnError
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


def add_to(methods: Methods[C], changesets: Callable[[C], Changesets]) -> None:
    """Add the methods. Each goes on to its end even if its caller leaves.

    Those named `turn/` refuse the scopes of git's. Agents may call some of them, and comparing with
    a commit runs the programs that a repository's settings name as filters.
    """

    def add(
        name: str, model: type[P], handler: Callable[[Changesets, P], Coroutine[Any, Any, Model]]
    ) -> None:
        @methods.add(name, model)
        async def _call(context: C, params: P) -> Later:
            is_of_git = isinstance(params, wire.InScope) and params.asked.is_of_git
            if is_of_git and name.startswith("turn/"):
                raise TurnError(f"That scope has no turns. Call {name.replace('turn/', 'review/')}")
            own = changesets(context)
            return Later(lambda: own.archive.finish(handler(own, params)))

    add("turn/list", wire.ListTurns, _list)
    for group in ("turn", "review"):
        add(f"{group}/files", wire.AskFiles, Changesets.files)
        add(f"{group}/patch", wire.AskPatch, Changesets.patch)
        add(f"{group}/show", wire.OneFile, Changesets.shown)
        add(f"{group}/keep", wire.AskKeep, Changesets.keep)
        add(f"{group}/undo", wire.AskUndo, Changesets.undo)
        add(f"{group}/decide", wire.DecideFile, Changesets.decide)
    add("review/stage", wire.AskStage, Changesets.stage)
    add("review/send", wire.InScope, Changesets.send)
