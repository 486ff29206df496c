"""What the daemon knows of the places where a person decides.

A `Reviewer` is one such place. The rest of the daemon never names one: it talks to `Reviewers`,
which passes each event to all of them and combines their answers. A reviewer that is also a text
editor implements `TextEditor` as well, and is reached through `Reviewers.editors`.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from protocol.base import Model
from protocol.errors import EditorError
from protocol.limits import PENDING_PREVIEWS
from protocol.preview import EndingKind, Notice, ShownEnding
from protocol.tools import Mention, Selection
from server.review import endings
from server.review.preview import Caller, Preview
from server.review.request import Request

# Says whether an agent works where the person did something, and so should hear of it.
Concerns = Callable[[Caller], bool]


class Reviewer(ABC):
    """A place where a person sees previews and decides them."""

    @abstractmethod
    async def run(self) -> None:
        """Serve until cancelled."""

    @abstractmethod
    async def flush(self) -> None:
        """Wait until all that this reviewer was told has been sent on."""

    @abstractmethod
    async def look_again(self) -> None:
        """Search now for a person who has arrived unnoticed."""

    @abstractmethod
    def is_present(self, caller: Caller, path: Path | None) -> bool:
        """Whether a person is here who would get this agent's preview of this file."""

    @abstractmethod
    async def would_show(self, caller: Caller, paths: Sequence[Path]) -> bool:
        """Whether a person is here and wants to review an edit of these files, its target first."""

    @abstractmethod
    def has(self, item: Preview | Request, /) -> bool:
        """Whether a person can decide this pending item here now."""

    @abstractmethod
    async def is_looking(self, item: Preview | Request, /) -> bool:
        """Whether this item is on the screen, in a window that has the person's focus."""

    @abstractmethod
    async def sees_terminal(self, caller: Caller) -> bool:
        """Whether this agent's own terminal is here, in a window that has the person's focus."""

    @abstractmethod
    async def has_focus(self, caller: Caller) -> bool:
        """Whether this agent's reviewer is here, and is not known to have lost the focus."""

    @abstractmethod
    def request_opened(self, request: Request) -> None:
        """Offer a new request to the person. It must not take their cursor."""

    @abstractmethod
    def request_ended(self, request: Request, ending: ShownEnding) -> None:
        """Close a request, and show what became of it."""

    @abstractmethod
    def opened(self, preview: Preview) -> None:
        """Offer a new preview to the person."""

    @abstractmethod
    def explained(self, preview: Preview) -> None:
        """Show a pending preview's explanation again, since it has grown."""

    @abstractmethod
    def ended(self, preview: Preview, ending: ShownEnding) -> None:
        """Show what became of a preview. The first call closes it; more follow until a last one."""

    @abstractmethod
    def notice(self, caller: Caller | None, notice: Notice) -> bool:
        """Tell whoever reviews this agent, or with None everybody. Return whether anyone hears."""

    @abstractmethod
    def status(self) -> dict[str, Any]:
        """This reviewer's fields of the daemon's status."""

    @abstractmethod
    def commands(self) -> Mapping[str, Callable[[Any], Awaitable[Model]]]:
        """The control socket's methods that this reviewer answers, by name."""


class TextEditor(ABC):
    """What only an editor knows: its buffers, and what the person does in them."""

    @abstractmethod
    def connect(self, address: str, workspaces: Iterable[str]) -> None:
        """Use the editor at this address. It reviews `workspaces` whatever its own folder is."""

    @abstractmethod
    def move_home(self, leader: int, address: str) -> None:
        """Count the agents of the session with this pid as started from this editor."""

    @abstractmethod
    def pid_showing(self, preview: Preview) -> int | None:
        """The pid of the editor that has this preview."""

    @abstractmethod
    def expect(self, path: Path) -> None:
        """Have the buffers of this file follow a write that is about to come."""

    @abstractmethod
    async def unsaved(self, root: Path) -> set[Path]:
        """The files with unsaved changes. Raise EditorError if those in `root` cannot be known."""

    @abstractmethod
    def serves(self, caller: Caller, path: Path | None) -> bool:
        """Whether an editor is there to take this agent's questions."""

    @abstractmethod
    async def ask(self, caller: Caller, question: str, about: Path | None, **more: object) -> Any:
        """Put an agent's question, such as "diagnostics", to its editor, or raise EditorError."""


class TextEditors:
    """All editors as one. `TextEditor` describes the methods."""

    def __init__(self) -> None:
        self.all: list[TextEditor] = []
        self.on_selection: list[Callable[[Concerns, Selection], None]] = []
        self.on_mention: list[Callable[[Concerns, Mention], None]] = []
        # Each hears the path, the bytes before (None for a new file) and after, and the mode.
        # For a file that is too large, both texts are None.
        self.on_save: list[Callable[[Path, bytes | None, bytes | None, int], None]] = []

    def connect(self, address: str, workspaces: Sequence[str] = ()) -> None:
        for editor in self.all:
            editor.connect(address, workspaces)

    def move_home(self, leader: int, address: str) -> None:
        for editor in self.all:
            editor.move_home(leader, address)

    def pid_showing(self, preview: Preview) -> int | None:
        return next(filter(None, (editor.pid_showing(preview) for editor in self.all)), None)

    def expect(self, path: Path) -> None:
        for editor in self.all:
            editor.expect(path)

    async def unsaved(self, root: Path) -> set[Path]:
        return {path for editor in self.all for path in await editor.unsaved(root)}

    async def ask(self, caller: Caller, question: str, about: Path | None, **more: object) -> Any:
        for editor in self.all:
            if editor.serves(caller, about):
                return await editor.ask(caller, question, about, **more)
        raise EditorError("No Neovim is open in this project")


class Reviewers:
    """All reviewers as one. `Reviewer` describes the methods that have no docstring here."""

    def __init__(self) -> None:
        self._all: list[Reviewer] = []
        self.editors = TextEditors()
        # The latest ending of each recent preview or request, by its id, oldest first.
        self.endings: dict[str, ShownEnding] = {}
        # Each is called when a person arrives, leaves or moves to another folder.
        self.on_change: list[Callable[[], None]] = []

    def __iter__(self) -> Iterator[Reviewer]:
        return iter(self._all)

    def add(self, reviewer: Reviewer) -> None:
        self._all.append(reviewer)
        if isinstance(reviewer, TextEditor):
            self.editors.all.append(reviewer)

    def changed(self) -> None:
        for listener in self.on_change:
            listener()

    async def flush(self) -> None:
        for reviewer in self:
            await reviewer.flush()

    async def look_again(self) -> None:
        for reviewer in self:
            await reviewer.look_again()

    def is_present(self, caller: Caller, path: Path | None) -> bool:
        return any(reviewer.is_present(caller, path) for reviewer in self)

    async def would_show(self, caller: Caller, paths: Sequence[Path]) -> bool:
        return True in [await reviewer.would_show(caller, paths) for reviewer in self]

    def has(self, item: Preview | Request) -> bool:
        return any(reviewer.has(item) for reviewer in self)

    async def is_looking(self, item: Preview | Request) -> bool:
        return True in [await reviewer.is_looking(item) for reviewer in self]

    async def sees_terminal(self, caller: Caller) -> bool:
        return True in [await reviewer.sees_terminal(caller) for reviewer in self]

    async def has_focus(self, caller: Caller) -> bool:
        return True in [await reviewer.has_focus(caller) for reviewer in self]

    def request_opened(self, request: Request) -> None:
        if request.outcome is None:
            for reviewer in self:
                reviewer.request_opened(request)

    def request_ended(self, request: Request) -> None:
        self._keep(ending := endings.of_request(request))
        for reviewer in self:
            reviewer.request_ended(request, ending)

    def opened(self, preview: Preview) -> None:
        """Listen to the registry. An earlier listener may have ended the preview already."""
        if preview.outcome is None:
            for reviewer in self:
                reviewer.opened(preview)

    def explained(self, preview: Preview) -> None:
        if preview.outcome is None:
            for reviewer in self:
                reviewer.explained(preview)

    def closed(self, preview: Preview) -> None:
        """Listen to the registry, and announce the outcome that took a preview off the queue."""
        if preview.id not in self.endings:
            self._announce(preview, endings.of_outcome(preview))

    def ended(self, preview: Preview, kind: EndingKind, cause: str = "") -> None:
        """Announce what has become of a preview since it left the queue."""
        self.closed(preview)
        self._announce(preview, endings.worded(preview, kind, cause))

    def notice(
        self, caller: Caller | None, text: str, *, warning: bool = True, command: str | None = None
    ) -> bool:
        notice = Notice(text=text, warning=warning, command=command)
        return True in [reviewer.notice(caller, notice) for reviewer in self]

    def status(self) -> dict[str, Any]:
        return {name: value for reviewer in self for name, value in reviewer.status().items()}

    async def command(self, name: str, params: Model) -> Model:
        """Pass a control method to the reviewer that answers it."""
        handler = next(each.commands()[name] for each in self if name in each.commands())
        return await handler(params)

    def _keep(self, ending: ShownEnding) -> None:
        self.endings[ending.id] = ending
        if len(self.endings) > PENDING_PREVIEWS:
            del self.endings[next(iter(self.endings))]

    def _announce(self, preview: Preview, ending: ShownEnding) -> None:
        self._keep(ending)
        for reviewer in self:
            reviewer.ended(preview, ending)
