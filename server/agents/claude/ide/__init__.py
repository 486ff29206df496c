"""The endpoint that Claude Code takes for an IDE: MCP over a WebSocket, found by lockfile.

1. `lockfiles.py` keeps a file with our port and token where Claude Code looks for IDEs.
2. `endpoint.py` admits a connection that has the token, and makes an `Agent` of it (`agent.py`).
3. `handshake.py` answers MCP's own methods, and learns where the agent runs.
4. The tools (`tools.py`) open and close diffs (`diffs.py`), or ask the editor (`context.py`).

`client.py` is the agent's side of all this. `demo` uses it, and so do `doctor`'s `checks.py`.
"""
