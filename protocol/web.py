"""What the web page and the daemon say to each other."""

from pydantic import Field

from protocol.base import Model, PathText, ShortText
from protocol.limits import GRID_COLUMNS, GRID_ROWS
from protocol.preview import Notice, ShownEnding, Status
from protocol.request import ShownRequest
from protocol.rest import Rest
from protocol.session import Colours, Name, Resumable, SessionSummary
from protocol.turn import TurnSummary

# WebSocket close codes: the page has not proved that it has the token, or that was replaced.
UNAUTHORIZED = 4401
# From a page's viewer: how many bytes of output its terminal has taken since it last said so.
TAKEN = b"a"


class OpenWeb(Model):
    """Asks for the page's address, perhaps on another port or with a new token."""

    port: int | None = Field(default=None, ge=1, le=65535)
    new_token: bool = False


class WebAddress(Model):
    """The two addresses that admit a browser."""

    # With the token.
    url: str
    # With a ticket, which gives the token once. It is for command lines, which others can read.
    once: str


class Challenge(Model):
    """The daemon's first message to a page."""

    nonce: str


class Proof(Model):
    """A page's answer to the challenge: proof that it has the token, or a ticket."""

    # In hex: the HMAC-SHA256 of the nonce, with the token as its key.
    proof: ShortText = ""
    ticket: ShortText = ""
    # The session to view, if the connection is for a terminal.
    session: ShortText | None = None


class Admitted(Model):
    """The reply to a valid proof."""

    # In return for a ticket.
    token: str | None


class PendingPreview(Model):
    """A preview as the overview lists it."""

    id: str
    display_path: str
    workspace: str
    status: Status
    agent: str
    owner: str
    # The length of its `explanation`, which may grow while it is pending.
    passages: int
    # The files of one patch share it. The agent is answered once all are decided.
    patch: str | None = None


class ListedUndo(Model):
    """An undo, as the overview lists it under its turn."""

    id: str
    workspace: str
    # The agent's turn that it is about, even if it took back another undo. That may be pruned.
    turn: str
    # What it did, with the names of its first files.
    text: str
    # Seconds since 1970.
    ended: float
    taken_back: bool


class Overview(Model):
    """All that a page lists. It is sent whole after each change."""

    # The daemon's. A page that sees it change was loaded from an earlier install.
    version: str
    previews: list[PendingPreview]
    requests: list[ShownRequest]
    rests: list[Rest]
    sessions: list[SessionSummary]
    resumable: list[Resumable]
    # The newest of each workspace. Undos are listed apart, newest first.
    turns: list[TurnSummary]
    undos: list[ListedUndo]
    workspaces: list[str]
    # For each folder in this overview, the shortest end of its path that no other has.
    workspace_names: dict[str, str]
    # The workspaces in which a turn is open.
    recording: list[str]
    # How many files of each workspace's turns are unread.
    unread: dict[str, int]
    # It changes whenever the files, marks or stored work of any review may have.
    reviews_version: int
    # Those that this page has not been sent yet.
    endings: list[ShownEnding]
    notices: list[Notice]


class Looking(Model):
    """What a page shows while it has the person's focus."""

    # Of a preview or a request.
    id: ShortText | None = None
    session: ShortText | None = None


class FirstView(Model):
    """The terminal that a new session has until somebody views it."""

    columns: int = Field(default=120, ge=2, le=GRID_COLUMNS)
    rows: int = Field(default=40, ge=2, le=GRID_ROWS)
    colours: Colours | None = None


class Launch(FirstView):
    """Starts a session from the page."""

    # As in a shell, quotes group words. Nothing is expanded.
    command: ShortText
    folder: PathText
    name: Name | None = None


class Resume(FirstView):
    """Resumes a stored or exited session from the page."""

    name: ShortText


class Launched(Model):
    """The new session, and what `session start` warned of."""

    name: str
    warnings: list[str]
