"""Where Gemini CLI keeps its settings."""

import os
from pathlib import Path

from server.agents.integration import Variables, agent_home
from server.agents.settings import Settings
from server.install.jsonc import Grammar

GRAMMAR = Grammar(comments=True)


def home(variables: Variables = os.environ) -> Path:
    return agent_home(variables, "GEMINI_CLI_HOME", "") / ".gemini"


def file(project: Path | None, variables: Variables = os.environ) -> Path:
    return (project / ".gemini" if project else home(variables)) / "settings.json"


def read(project: Path, variables: Variables = os.environ) -> Settings:
    return Settings(GRAMMAR, [file(project), file(None, variables)])
