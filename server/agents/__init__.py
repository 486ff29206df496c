"""All that differs between agents. No code outside this package branches on an agent's name.

Each agent has a folder whose `__init__.py` says how that agent works and builds its `Integration`
(`integration.py`). The folders have the same parts:

- `hooks.py` turns a hook's payload into an action, and the gate's verdict into the hook's reply.
  It decides nothing. Its reply never overrules one of the user's own rules.
- `launching.py` describes the wiring that `install` writes and that `run` adds to one launch.
- `checks.py` finds the settings under which the agent would not run that wiring. Where they are
  few, `launching.py` does.
- `resuming.py` lists its options, so that a session can start it again without its first prompt.
- `transcript.py` finds what the model said before an edit.
- `plugin.js`, for an agent with no hook commands, runs the hook for it (`javascript/`).
- `ide/`, for an agent that can connect to an IDE, is the endpoint that it takes for one.

The modules beside those folders hold what several agents share.
"""

import os
from pathlib import Path

from server.agents import claude, codex, copilot, gemini, opencode, pi
from server.agents.ide import Status
from server.agents.integration import Integration

INTEGRATIONS = {
    integration.name: integration
    for integration in (
        claude.INTEGRATION,
        codex.INTEGRATION,
        copilot.INTEGRATION,
        gemini.INTEGRATION,
        opencode.INTEGRATION,
        pi.INTEGRATION,
    )
}
IDES = [each.ide for each in INTEGRATIONS.values() if each.ide]
PROMPTS_ON_SCREEN = [
    each.prompt_on_screen for each in INTEGRATIONS.values() if each.prompt_on_screen
]


def lockfile_folders() -> list[str]:
    """Return the folders in which agents with this process's environment look for lockfiles."""
    return [str(folder) for ide in IDES for folder in ide.lockfile_folders()]


def absolute_folders() -> dict[str, str]:
    """Return the variables that decide those folders, for a daemon that runs somewhere else."""
    names = [name for ide in IDES for name in ide.folder_variables if os.environ.get(name)]
    return {name: str(Path(os.environ[name]).absolute()) for name in names}


def ide_environment(status: Status) -> dict[str, str]:
    """Return the variables that lead agents to the daemon with this status."""
    return {name: value for ide in IDES for name, value in ide.environment(status).items()}


def session_environment() -> dict[str, str]:
    """Return what any agent should find in a session, also if a shell there starts it."""
    wanted = (each.session_environment() for each in INTEGRATIONS.values())
    return {name: value for variables in wanted for name, value in variables.items()}


def for_command(command: str) -> Integration | None:
    """Return the integration of the agent that a command's base name stands for."""
    return INTEGRATIONS.get(Path(command).name.removesuffix(".exe").removesuffix(".cmd"))
