"""The control socket's messages: JSON-RPC, one to a line."""

from pydantic import Field

from protocol.base import Model, PathText, ShortText, Text
from protocol.editor import ChangeStatus
from protocol.policy import Gate
from protocol.preview import Passage, ShownEnding, Status
from protocol.request import RequestSummary
from protocol.rest import Rest
from protocol.session import SessionSummary


class Hello(Model):
    """A connection's first call, with the token from daemon.json."""

    token: Text


class Join(Model):
    """What a second `serve`, or a `run`, brings to the daemon."""

    workspaces: list[PathText]
    # Neovims to connect to, besides those that the daemon finds.
    editors: list[PathText]
    # Neovims named with --nvim, which review these workspaces whatever their own folder.
    paired_editors: list[PathText]
    # Where the caller's agents look for lockfiles, the preferred folder first.
    lockfile_folders: list[PathText]


class Launched(Model):
    """`run` or a session has started an agent, which is watched until its first hook comes."""

    # The integration's name, and the agent's name as people read it.
    agent: ShortText
    title: ShortText
    pid: int = Field(gt=0, lt=1 << 31)
    folder: PathText
    editor: PathText | None = None
    # A glob of the files that it writes once prompted. Absent if it was started with its prompt.
    transcripts: PathText | None = None
    silent_until_prompted: bool = False


class Locate(Model):
    """Asks which Neovim would get the previews of an agent with this origin."""

    folder: PathText
    editor: PathText | None = None


class PreviewId(Model):
    """Picks a pending preview."""

    id: ShortText


class AcceptPreview(PreviewId):
    """The parameters of `accept`."""

    force: bool = False
    rest: bool = False


class RejectPreview(PreviewId):
    """The parameters of `reject`."""

    reason: Text | None = None


class PreviewSummary(Model):
    """One preview, as `status` lists it."""

    id: str
    path: str
    status: Status
    agent: str
    owner: str
    # The pid of the Neovim that has it.
    editor: int | None


class AcceptedPreview(PreviewSummary):
    """The reply to `accept`."""

    ending: ShownEnding
    # What a forced accept overwrites on disk.
    overwrites: str | None


class PreviewText(PreviewSummary):
    """A preview with its texts, for `show`."""

    display_path: str
    old: str
    new: str
    proposed: str
    warnings: list[str]
    explanation: list[Passage]


class EditorSummary(Model):
    """A Neovim that the daemon is attached to."""

    address: str
    pid: int
    version: str
    folder: str
    has_ui: bool


class EditorProblem(Model):
    """A Neovim that was found and cannot be used, and why."""

    address: str
    problem: str


class Located(Model):
    """The result of `locate`."""

    editor: EditorSummary | None


class AgentSummary(Model):
    """An agent that has an IDE connection."""

    name: str
    pid: int | None
    folder: str | None
    # For how long it tries by itself to reach a new daemon, and what to type in it after that.
    retry_seconds: int
    reconnect: str


class DaemonStatus(Model):
    """The result of `status` and of `join`."""

    pid: int
    version: str
    port: int
    lockfiles: list[str]
    workspaces: list[str]
    # The gate that the person has switched to. It is absent while config.toml decides.
    gate: Gate | None
    previews: list[PreviewSummary]
    requests: list[RequestSummary]
    changes: dict[str, ChangeStatus]
    editors: list[EditorSummary]
    editor_problems: list[EditorProblem]
    agents: list[AgentSummary]
    sessions: list[SessionSummary]
    # How many web pages are open.
    pages: int = 0
    rests: list[Rest] = Field(default_factory=list)
