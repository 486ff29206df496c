"""Previews and their decisions. Knows no socket, editor or agent."""
