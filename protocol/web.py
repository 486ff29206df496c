"""What the web page and the daemon say to each other."""

from pydantic import Field

from protocol.base import Model, PathText, ShortText
from protocol.limits import GRID_COLUMNS, GRID_ROWS
from protocol.preview import Notice, ShownEnding, Status
from protocol.session import SessionSummary
from protocol.turn import TurnSummary

# WebSocket close codes: the page has not proved that it has the token, or that was replaced.
UNAUTHORIZED = 4401
# From a page's viewer: how many bytes of output its terminal has taken since it last said so.
TAKEN = b"a"


class OpenWeb(Model):
    port: int | None = Field(default=None, ge=1, le=65535)
    new_token: bool = False


class WebAddress(Model):
    # With the token.
    url: str
    # With a ticket, which gives the token once. It is for command lines, which others can read.
    once: str


class Challenge(Model):
    nonce: str


class Proof(Model):
    # In hex: the HMAC-SHA256 of the nonce, with the token as its key.
    proof: ShortText = ""
    ticket: ShortText = ""
    # To be a viewer of this session.
    session: ShortText | None = None


class Admitted(Model):
    # In return for a ticket.
    token: str | None


class PendingPreview(Model):
    id: str
    display_path: str
    workspace: str
    status: Status
    agent: str


class Overview(Model):
    previews: list[PendingPreview]
    sessions: list[SessionSummary]
    # The newest of each workspace.
    turns: list[TurnSummary]
    workspaces: list[str]
    # Those in which a turn has had no stop.
    recording: list[str]
    # Those that this page has not been sent yet.
    endings: list[ShownEnding]
    notices: list[Notice]


class Looking(Model):
    """The preview that a page shows while it has the person's focus."""

    id: ShortText | None = None


class Launch(Model):
    # As in a shell, quotes group words. Nothing is expanded.
    command: ShortText
    folder: PathText
    columns: int = Field(default=120, ge=2, le=GRID_COLUMNS)
    rows: int = Field(default=40, ge=2, le=GRID_ROWS)


class Launched(Model):
    name: str
    warnings: list[str]
