"""How each agent's edit tools match text and read patches."""

from server.agents.claude import hooks as claude
from server.agents.codex import hooks as codex
from server.agents.copilot import hooks as copilot
from server.agents.gemini import edit_tools as gemini
from server.agents.opencode import edit_tools as opencode

MATCHINGS = {
    "CLAUDE": claude.MATCHING,
    "COPILOT": copilot.MATCHING,
    "GEMINI": gemini.MATCHING,
    "OPENCODE": opencode.MATCHING,
}
PATCH_DIALECTS = {"CODEX": codex.DIALECT, "COPILOT": copilot.DIALECT, "OPENCODE": opencode.DIALECT}
