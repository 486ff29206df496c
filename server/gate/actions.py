"""What a hook's event means, and what the gate says to it, in no agent's terms."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from server.edits.file_edit import FileEdit, Reviewed


@dataclass(frozen=True, kw_only=True)
class Action:
    session: str
    # Relative paths start here. Without it, the hook's own working folder counts.
    folder: str | None
    # Where the agent was started, if a `cd` has made `folder` another. Routing and `skip` use it.
    project: str | None = None
    # For a subagent with a session of its own: that of the agent whose turn it is part of.
    parent: str | None = None


@dataclass(frozen=True, kw_only=True)
class Propose(Action):
    """An edit tool is about to run."""

    # The same in the ToolEnd of this call.
    key: str
    # Reads the tool's input. Called only if someone is there to review; it may raise CallError.
    edits: Callable[[], Sequence[FileEdit]]
    # The agent has decided to ask the person, so this is reviewed under either gate.
    asking: bool = False
    # No later event says whether the agent would ask, so this is reviewed under either gate too.
    only_chance: bool = False
    # An Ask makes the agent send this edit over its IDE connection, if it has one.
    has_ide_route: bool = False
    # The hook runs in a server that several launches share, so its $NVIM says nothing.
    from_shared_server: bool = False
    # Whether an Allow can replace the tool's input, and can take a note to the model.
    takes_input: bool = True
    takes_note: bool = True


@dataclass(frozen=True, kw_only=True)
class Confirm(Action):
    """The agent would prompt about these files, and does not say with what text."""

    names: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class RunShell(Action):
    key: str
    command: str
    powershell: bool = False


@dataclass(frozen=True, kw_only=True)
class ToolEnd(Action):
    """An edit or a command has run or failed. The verdict may be a Tell."""

    key: str
    # The key of an asking Propose for the same call, where that event has no id to share.
    asked_key: str | None = None
    takes_note: bool = True


@dataclass(frozen=True, kw_only=True)
class TurnEdge(Action):
    """A prompt, a stop, an interrupt or an exit. The verdict may be a Tell."""

    # A prompt begins a turn, and the others end one.
    begins: bool = False
    prompt: str = ""
    # Whether the agent finished by itself.
    stops: bool = False
    # Whether the session's waiting proposals are dead: nothing would be written after an accept.
    withdraws: bool = True
    # Whether those of its IDE connection are dead too, although it has not closed them.
    withdraws_diffs: bool = False
    takes_note: bool = False


@dataclass(frozen=True)
class NoOpinion:
    """The agent's own flow decides."""


@dataclass(frozen=True)
class Ask:
    """The agent must prompt, and so send the edit over its IDE connection."""


@dataclass(frozen=True)
class Deny:
    reason: str


@dataclass(frozen=True)
class Allow:
    # Rejected files are left out. For a Confirm there are none.
    files: Sequence[Reviewed] = ()
    # True where every file is there and as proposed, so that the input can stay as it is.
    as_proposed: bool = True
    # False where some file was left to the agent's own flow, so that its prompt must stay.
    skips_prompt: bool = True
    note: str | None = None


@dataclass(frozen=True)
class Tell:
    """Something for the model to read."""

    note: str


Verdict = NoOpinion | Ask | Deny | Allow | Tell
