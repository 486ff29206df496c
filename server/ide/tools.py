"""The table of tools. diffs.py and context.py fill it."""

from protocol.errors import InvalidParamsError
from server.ide.agent import Agent
from server.rpc import Methods

# MCP counts an unknown tool as a bad parameter of tools/call.
tools = Methods[Agent](lambda name: InvalidParamsError(f"Unknown tool: {name}"))
