"""The endpoint that Gemini CLI takes for an IDE: MCP over HTTP, found by discovery file."""
