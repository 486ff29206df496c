"""The control socket's messages: JSON-RPC, one to a line."""

from protocol.base import Model, PathText, ShortText, Text
from protocol.editor import ChangeStatus
from protocol.policy import Gate
from protocol.preview import Status
from protocol.session import SessionSummary


class Hello(Model):
    token: Text


class Join(Model):
    """What a second `serve`, or a `run`, brings to the daemon."""

    workspaces: list[PathText]
    # Neovims to connect to, besides those that the daemon finds.
    editors: list[PathText]
    # Those named with --nvim, which review these workspaces whatever their own folder.
    paired_editors: list[PathText]
    # Where the caller's Claude Code looks for lockfiles, the preferred folder first.
    lockfile_folders: list[PathText]


class Locate(Model):
    """Asks which Neovim would get the previews of an agent with this origin."""

    folder: PathText
    editor: PathText | None = None


class PreviewId(Model):
    id: ShortText


class AcceptPreview(PreviewId):
    force: bool = False


class RejectPreview(PreviewId):
    reason: Text | None = None


class PreviewSummary(Model):
    id: str
    path: str
    status: Status
    agent: str
    # The pid of the Neovim that has it.
    editor: int | None


class PreviewText(PreviewSummary):
    display_path: str
    old: str
    new: str
    proposed: str
    warnings: list[str]


class EditorSummary(Model):
    address: str
    pid: int
    version: str
    folder: str
    has_ui: bool


class EditorProblem(Model):
    address: str
    problem: str


class Located(Model):
    editor: EditorSummary | None


class AgentSummary(Model):
    name: str
    pid: int | None
    folder: str | None


class DaemonStatus(Model):
    pid: int
    version: str
    port: int
    lockfiles: list[str]
    workspaces: list[str]
    # Absent unless it was switched for this daemon; config.toml holds the gate then.
    gate: Gate | None
    previews: list[PreviewSummary]
    changes: dict[str, ChangeStatus]
    editors: list[EditorSummary]
    editor_problems: list[EditorProblem]
    agents: list[AgentSummary]
    sessions: list[SessionSummary]
    # How many web pages are open.
    pages: int = 0
