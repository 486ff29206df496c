"""The gate's vocabulary, in which no agent is named.

An integration turns each hook event into an `Action`. The gatekeeper gives the action a `Verdict`,
and the integration turns that into the reply that its agent understands.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from server.edits.file_edit import FileEdit, Reviewed
from server.review.request import Subject


@dataclass(frozen=True, kw_only=True)
class Action:
    """Something that an agent did or is about to do, with where and in which conversation."""

    conversation: str
    # Where the tool runs, and so where relative paths start. None means the hook's own folder.
    folder: str | None
    # Where the agent was started, if `folder` may be another. Routing and `skip` use it.
    project: str | None = None
    # The id of the subagent that the event comes from. Some agents never say.
    subagent: str | None = None
    # What its agent calls that kind of subagent, such as "Explore".
    subagent_kind: str | None = None
    # For a subagent with a conversation of its own: that of the agent that started it.
    parent: str | None = None
    # True where the hook that sent this is wired to every tool. Older wiring reports only edits
    # and shell commands, so with it a file may change while no tool seems to run.
    reports_all_tools: bool = False
    # The hook runs in a server that several launches share, so its $NVIM says nothing.
    from_shared_server: bool = False
    # The longest note that reaches the model whole, in UTF-8 bytes.
    note_bytes: int = 8000


@dataclass(frozen=True, kw_only=True)
class AgentStart(Action):
    """The agent has started, or has resumed a conversation. Some send it only when prompted."""

    # The person has left the last conversation for an empty one, as with `/clear`.
    clears: bool = False


@dataclass(frozen=True, kw_only=True)
class TurnEdge(Action):
    """The person's prompt, or the main agent's stop, interrupt or exit. It may get a Tell."""

    # A prompt begins a turn, and the other three end one.
    begins: bool = False
    prompt: str = ""
    # The agent finished by itself.
    stops: bool = False
    exits: bool = False
    # At a stop, whether subagents or background commands still run. None if the agent does not say.
    busy: bool | None = None
    # The conversation's waiting proposals are dead: nothing would be written after an accept.
    withdraws: bool = True
    # The diffs of its IDE connection are dead too, although the agent has not closed them.
    withdraws_diffs: bool = False
    # What the agent asks in its own terminal once it has stopped.
    then_asks: "AskPerson | None" = None
    takes_note: bool = False


@dataclass(frozen=True, kw_only=True)
class Resume(Action):
    """A background task's notice has woken the agent. It is no prompt: the last turn goes on."""


@dataclass(frozen=True, kw_only=True)
class SubagentEdge(Action):
    """A subagent starts or ends. An agent may report either twice."""

    begins: bool


@dataclass(frozen=True, kw_only=True)
class Propose(Action):
    """An edit tool is about to run."""

    # Names this call. Its ToolEnd has the same key.
    key: str
    # Reads the tool's input. Called only if someone is there to review; it may raise CallError.
    edits: Callable[[], Sequence[FileEdit]]
    # Whether a real path is a plan or a memory in the agent's own home. Those are not reviewed.
    is_own: Callable[[Path], bool] = lambda _: False
    # Reads what the model said before this call. It gives None while that is not to be found.
    model_text: Callable[[], str | None] = lambda: ""
    # Reads whether the person has interrupted the turn, for an agent that has no hook for that.
    was_interrupted: Callable[[], bool] = lambda: False
    # The agent is in plan mode, where only a decision on this very edit may answer its prompt.
    is_planning: bool = False
    # The agent has decided to ask the person, so this is reviewed under either gate.
    asking: bool = False
    # With `asking`, its prompt, which is listed if the edit is left to it. None with no person.
    own_prompt: "AskPerson | None" = None
    # No later event says whether the agent would ask, so this is reviewed under either gate too.
    only_chance: bool = False
    # An Ask makes the agent send this edit over its IDE connection, if it has one.
    has_ide_route: bool = False
    # Whether an Allow can replace the tool's input, and whether it can take a note to the model.
    takes_input: bool = True
    takes_note: bool = True


@dataclass(frozen=True, kw_only=True)
class RunShell(Action):
    """A shell command is about to run. Its ToolEnd has the same key."""

    key: str
    command: str
    powershell: bool = False


@dataclass(frozen=True, kw_only=True)
class RunTool(Action):
    """Another tool that could write, such as an MCP server's, is about to run.

    A tool that only reads, waits for the person or wraps a subagent gives no RunTool.
    """

    key: str


@dataclass(frozen=True, kw_only=True)
class ToolEnd(Action):
    """The tool of a Propose, RunShell or RunTool has returned or failed. It may get a Tell."""

    key: str
    # No other hook of this event starts after this one has ended.
    is_last_hook: bool = False
    # The key of an asking Propose for the same call, where that event has no id to share.
    asked_key: str | None = None
    # The call has returned, but its command may go on in the background. No event marks that end.
    leaves_running: bool = False
    takes_note: bool = True


@dataclass(frozen=True, kw_only=True)
class AskPerson(Action):
    """The agent asks the person for something other than an edit. It may get an Approve or a Deny.

    What the agent's rules settle gives no such action, and nor does a run with no person.
    """

    # The ToolEnd or RequestEnd of the same call has this key.
    key: str
    subject: Subject
    # Whether the hook's reply can stand for the person's answer, and overrule none of their rules.
    is_answerable: bool = False
    # The agent shows its own prompt only once the hook has returned.
    hides_prompt: bool = False
    # The agent's own word on whether it shows a prompt now, or None if it gives none.
    is_waiting: Callable[[], bool | None] = lambda: None
    # For an edit's prompt, the file that the agent also sends over an IDE connection if it has one.
    diff_name: str | None = None
    powershell: bool = False


@dataclass(frozen=True, kw_only=True)
class RequestEnd(Action):
    """What an AskPerson asked has been answered, and no ToolEnd will say so. It may get a Tell."""

    key: str
    takes_note: bool = False


@dataclass(frozen=True)
class NoOpinion:
    """The agent's own flow decides."""


@dataclass(frozen=True)
class Ask:
    """The agent must prompt, and so send the edit over its IDE connection."""


@dataclass(frozen=True)
class Deny:
    """The tool must not run. The model reads the reason."""

    reason: str


@dataclass(frozen=True)
class Allow:
    """The person has accepted the edit, or some of its files."""

    # Rejected files are left out.
    files: Sequence[Reviewed] = ()
    # True where every file is there and as proposed, so that the input can stay as it is.
    as_proposed: bool = True
    # False where some file was left to the agent's own flow, so that its prompt must stay.
    skips_prompt: bool = True
    note: str | None = None


@dataclass(frozen=True)
class Approve:
    """The person has approved a request, or answered its questions."""

    # A plan, as corrected.
    text: str = ""
    # The agent may do the like from now on without asking.
    always: bool = False
    # For each question: the labels of the chosen options, and any free text.
    answers: Sequence[Sequence[str]] = ()


@dataclass(frozen=True)
class Tell:
    """Something for the model to read."""

    note: str
    # The note keeps private text back, so the tool's own result must not show that text either.
    withholds: bool = False


Verdict = NoOpinion | Ask | Deny | Allow | Approve | Tell
