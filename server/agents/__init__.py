"""All that differs between agents. No code outside this package branches on an agent's name.

Each agent has a folder whose `__init__.py` says how that agent works and builds its `Integration`
(`integration.py`). The folders have the same parts:

- `hooks.py` turns a hook's payload into an action, and the gate's verdict into the hook's reply.
  It decides nothing. Its reply never overrules one of the user's own rules.
- `launching.py` describes the wiring that `install` writes and that `run` adds to one launch, and
  finds the settings under which the agent would not run it.
- `ide/`, for an agent that can connect to an IDE, is the endpoint that it takes for one.

`command.py`, `settings.py` and `hook_format.py` hold what several agents share.
"""

from pathlib import Path

from server.agents import claude, codex, copilot, gemini, opencode
from server.agents.integration import Integration

INTEGRATIONS = {
    integration.name: integration
    for integration in (
        claude.INTEGRATION,
        codex.INTEGRATION,
        copilot.INTEGRATION,
        gemini.INTEGRATION,
        opencode.INTEGRATION,
    )
}


def for_command(command: str) -> Integration | None:
    """Return the integration of the agent that a command's base name stands for."""
    return INTEGRATIONS.get(Path(command).name.removesuffix(".exe").removesuffix(".cmd"))
