"""What the daemon and a holder say to each other. It is private, and light enough for a holder.

The frames are those of `viewer`, and each payload is JSON. A holder keeps running through an
upgrade, so the two ends may be of different versions. Three things therefore never change: the
framing, the fields that `Report` has in version 1, and that SIGTERM ends a holder and its program.
"""

from typing import Any, Literal, TypedDict

# Raise this when a holder and a daemon on either side of a change would misread each other.
VERSION = 1

# The daemon sends these: {"id", "method", "params"}. A call with no id gets no reply.
CALL = b"c"
# A holder sends these: {"id", "result"} or {"id", "error", "is_limit"}.
REPLY = b"r"
# A `Report`. One comes first on each connection, and again whenever it differs.
REPORT = b"s"
# The address of a Neovim in which the session has come into view.
SHOWN = b"v"

State = Literal["working", "waiting", "idle", "exited"]


class Report(TypedDict):
    """All that the daemon knows of a session. The next daemon needs nothing else to take it up."""

    version: int
    holder_pid: int
    # What the daemon has given the holder to remember: the name, command, folder and start time.
    label: dict[str, Any]
    pid: int
    state: State
    exit_code: int | None
    is_killed: bool
    columns: int
    rows: int
    viewers: int
