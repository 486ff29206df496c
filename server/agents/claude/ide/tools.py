"""The table of tools. diffs.py and context.py fill it."""

from server.agents.claude.ide.agent import Agent
from server.endpoints.mcp_server import unknown_tool
from server.system.rpc import Methods

tools = Methods[Agent](unknown_tool)
