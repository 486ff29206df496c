"""The messages about letting the rest of a turn through. `Accept.rest` begins that."""

from protocol.base import Model, ShortText


class Rest(Model):
    """The rest of one agent's turn, whose edits pass the gate and are left unreviewed."""

    # That of the preview with whose accept it began.
    id: str
    owner: str
    short_owner: str
    workspace: str
    # What to show for it, as one line.
    text: str


class EndRest(Model):
    """Makes an agent's edits wait again. Without an id, every agent's do."""

    id: ShortText | None = None


class EndedRests(Model):
    """The reply to `EndRest`."""

    summary: str
