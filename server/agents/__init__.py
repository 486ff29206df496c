"""One module for each integration."""

from pathlib import Path

from server.agents import claude, codex, copilot, gemini, opencode
from server.agents.integration import Integration

# By the base name of the agent's command.
INTEGRATIONS: dict[str, Integration] = {
    "claude": claude,
    "codex": codex,
    "copilot": copilot,
    "gemini": gemini,
    "opencode": opencode,
}


def for_command(command: str) -> Integration | None:
    return INTEGRATIONS.get(Path(command).name.removesuffix(".exe").removesuffix(".cmd"))
