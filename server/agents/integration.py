"""The one interface through which the rest of the program knows an agent."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NotRequired, TypedDict

from protocol.hook import HookEvent, HookReply
from server.agents.command import Command, Launch
from server.agents.ide import Ide
from server.gate.actions import Action, Propose, ToolEnd, Verdict
from server.install.wiring import ALL_TOOLS, Wiring
from server.sessions.agent_options import Resuming
from server.sessions.prompt_text import plain_mention
from server.system.finding import Finding

Variables = Mapping[str, str]

# Models obey these files wherever they lie, so they are reviewed even among plans and memories.
_INSTRUCTIONS = {"agents.md", "agents.override.md", "claude.md", "claude.local.md", "gemini.md"}


class Origin(TypedDict):
    """The fields of `Action` that are the same for whichever action an event becomes."""

    conversation: str
    folder: str | None
    project: NotRequired[str | None]
    subagent: NotRequired[str | None]
    subagent_kind: NotRequired[str | None]
    parent: NotRequired[str | None]
    from_shared_server: NotRequired[bool]


@dataclass(frozen=True, kw_only=True)
class Integration:
    """One agent: how its hooks speak, how it is wired up, and how that is checked."""

    # The base name of its command, and its name as people read it.
    name: str
    title: str

    # The events that can be denied, each with the agent's default timeout in seconds.
    waiting_events: Mapping[str, int]
    # The event of a prompt, and pieces of its raw payload that show that no person sent it.
    prompt_event: str
    not_a_prompt: tuple[str, ...] = ()
    # The tools whose edits are reviewed, as the waiting events name them.
    edit_tools: tuple[str, ...]
    # The longest note that reaches the model whole, in UTF-8 bytes.
    note_bytes: int
    # The agent reads a hook's reply through the user's shell, whose start-up files may print.
    answers_through_shell: bool = False
    # Returns None for an event or a tool that is of no interest. It may raise CallError.
    translate: Callable[[HookEvent], Action | None]
    # Raises CallError for an Allow that the tool cannot write. A Deny needs no payload.
    reply: Callable[[HookEvent, Verdict], HookReply]
    # Finds what the model said before an event's edit (`transcripts.py`). It runs in a thread.
    model_text: Callable[[HookEvent], str | None]
    # Finds there whether the turn was interrupted, if no hook says so. It runs in a thread too.
    was_interrupted: Callable[[HookEvent], bool] = lambda _: False
    # It starts all of an event's hooks at once, so none of the user's own begins when ours ends.
    runs_hooks_together: bool = False
    # Where a hook's environment names them: the agent's process, and the folder it started in.
    agent_pid: Callable[[Variables], int | None] = lambda _: None
    project: Callable[[Variables], str | None] = lambda _: None

    # What `install` adds to a project or, given None, for the user.
    wiring: Callable[[Path | None], Wiring]
    # Renews files of ours that installed wiring loads. Each daemon calls it as it starts.
    refresh: Callable[[], None] = lambda: None
    # First arguments that start no conversation, and so need no wiring.
    plain_commands: frozenset[str]
    # Wires up one launch, without editing the user's files.
    wire: Callable[[Command], Launch]
    # How a stored session is started again on its conversation.
    resuming: Resuming
    # Variables for every session, unless the person has set them. They keep the agent off the
    # alternate screen, where its earlier answers would be in no history.
    session_environment: Callable[[], Variables] = dict
    # Finds what would keep a wired launch's edits from review. `run` warns, and `doctor` reports.
    obstacles: Callable[[Command, Launch], Iterable[Finding]] = lambda *_: ()
    # Further checks, which only `doctor` has time or reason for.
    diagnose: Callable[[Command], Iterable[Finding]] = lambda _: ()

    ide: Ide | None = None
    # A pattern for the text of its permission prompt, if that is not a numbered menu.
    prompt_on_screen: str | None = None
    # A pattern for its other dialogs, if their last rows do not say how they are closed.
    dialog_on_screen: str | None = None
    # Given a path, and lines such as "2-3" or none, gives the words that point it to them.
    mention: Callable[[str, str], str] = plain_mention

    def action(self, event: HookEvent) -> Action | None:
        """Translate an event, and add what holds for every action of this agent's wiring."""
        if (action := self.translate(event)) is None:
            return None
        if isinstance(action, Propose):
            action = replace(
                action,
                model_text=partial(self.model_text, event),
                was_interrupted=partial(self.was_interrupted, event),
            )
        if isinstance(action, ToolEnd):
            action = replace(action, is_last_hook=self.runs_hooks_together)
        all_tools = action.reports_all_tools or ALL_TOOLS in event.variables
        return replace(action, reports_all_tools=all_tools, note_bytes=self.note_bytes)

    def launch(self, command: Command) -> Launch:
        """Wire up one launch, with a warning for each obstacle."""
        if command.first in self.plain_commands:
            return Launch(command.arguments, interactive=False, edits=False)
        launch = self.wire(command)
        found = [f"{f.text}. {f.remedy or ''}".strip() for f in self.obstacles(command, launch)]
        return replace(launch, warnings=[*launch.warnings, *found])


def agent_home(variables: Variables, override: str, default: str) -> Path:
    """Return the folder that a variable names, or else `default` in the home folder."""
    return Path(variables.get(override) or Path(variables.get("HOME") or Path.home(), default))


def own_files(home: Path, *patterns: str) -> Callable[[Path], bool]:
    """Build a test for the plans and memories of an agent: what lies at or under these globs."""

    def is_own(path: Path) -> bool:
        if path.name.lower() in _INSTRUCTIONS or not path.is_relative_to(root := home.resolve()):
            return False
        inner = Path("/", path.relative_to(root))
        return any(each.match(f"/{glob}") for each in (inner, *inner.parents) for glob in patterns)

    return is_own


def could_write(tool: object, not_writing: tuple[str, ...]) -> bool:
    """Return whether a payload names a tool, and one that is not known to leave files alone."""
    return isinstance(tool, str) and tool not in not_writing
