"""Claude Code. An edit reaches us by its IDE connection if it has one, and else by a hook.

1. `PreToolUse` comes first. With an IDE connection the reply is "ask", because Claude Code sends
   `openDiff` (`ide/`) only for an edit that it asks about. Without one, the hook waits for the
   decision and replies with the reviewed input.
2. `PermissionRequest` comes wherever Claude Code would prompt. It carries a rejection's reason,
   which `openDiff` has no room for, and answers the prompt for an edit that was accepted.
3. For any other tool that event is a request: a command, a plan or a question (`requests.py`).

`PreToolUse` never replies "allow": that would skip the user's own hooks and overrule `dontAsk`.
"""

from server.agents import hook_format
from server.agents.claude import checks, hooks, launching, resuming, transcript
from server.agents.claude.ide import checks as ide_checks
from server.agents.claude.ide import lockfiles
from server.agents.ide import Ide, IdeEndpoint, Services
from server.agents.integration import Integration


def _endpoint(services: Services) -> IdeEndpoint:
    # It is slow to load, and only the daemon needs it.
    from server.agents.claude.ide.endpoint import ClaudeEndpoint

    return ClaudeEndpoint(services)


def _mention(path: str, span: str) -> str:
    place = f"{path}#L{span}" if span else path
    return f'@"{place}"' if " " in place else f"@{place}"


INTEGRATION = Integration(
    name="claude",
    title="Claude Code",
    waiting_events=hook_format.WAITING_EVENTS,
    prompt_event=hook_format.PROMPT,
    not_a_prompt=('"agent_id"', hooks.TASK_NOTICE),
    edit_tools=hooks.EDIT_TOOLS,
    # Of a note past 10,000 characters, the model gets only the start and a file's path.
    note_bytes=9500,
    runs_hooks_together=True,
    translate=hooks.translate,
    reply=hooks.reply,
    model_text=transcript.model_text,
    was_interrupted=transcript.was_interrupted,
    agent_pid=hooks.agent_pid,
    project=hooks.project,
    wiring=launching.wiring,
    plain_commands=launching.PLAIN_COMMANDS,
    wire=launching.wire,
    resuming=resuming.RESUMING,
    session_environment=launching.session_environment,
    mention=_mention,
    obstacles=checks.obstacles,
    diagnose=checks.diagnose,
    ide=Ide(
        endpoint=_endpoint,
        lockfile_folders=lockfiles.searched_folders,
        folder_variables=("CLAUDE_CONFIG_DIR",),
        environment=lambda status: {"CLAUDE_CODE_SSE_PORT": str(status["port"])},
        findings=ide_checks.findings,
        ask_editor=ide_checks.ask_editor,
    ),
)
