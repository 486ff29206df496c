"""The table of tools. diffs.py and context.py fill it."""

from server.ide.agent import Agent
from server.mcp_server import unknown_tool
from server.rpc import Methods

tools = Methods[Agent](unknown_tool)
