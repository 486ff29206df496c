"""What the control socket and the web page can ask about turns."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from protocol import turn as wire
from protocol.base import Model
from server.changesets.reviews import Reviews
from server.review.files import resolve
from server.system.rpc import Later, Methods

C = TypeVar("C")
P = TypeVar("P", bound=Model)


async def _list(reviews: Reviews, ask: wire.ListTurns) -> Model:
    if ask.folder is None:
        return reviews.listed(reviews.archive.workspaces.values())
    workspace = reviews.archive.around(resolve(ask.folder, None))
    return await reviews.look([workspace] if workspace else [])


async def _files(reviews: Reviews, choice: wire.TurnChoice) -> Model:
    return reviews.files(choice)


def add_to(methods: Methods[C], reviews: Callable[[C], Reviews]) -> None:
    def add(name: str, model: type[P], handler: Callable[[Reviews, P], Awaitable[Model]]) -> None:
        @methods.add(f"turn/{name}", model)
        async def _call(context: C, params: P) -> Later:
            own = reviews(context)
            return Later(lambda: own.archive.finish(handler(own, params)))

    add("list", wire.ListTurns, _list)
    add("files", wire.TurnChoice, _files)
    add("patch", wire.AskPatch, Reviews.patch)
    add("show", wire.OneFile, Reviews.shown)
    add("keep", wire.TurnChoice, Reviews.keep)
    add("undo", wire.AskUndo, Reviews.undo)
    add("decide", wire.DecideFile, Reviews.decide)
