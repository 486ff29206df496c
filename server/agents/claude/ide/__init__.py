"""The endpoint that Claude Code takes for an IDE: MCP over a WebSocket, found by lockfile."""
