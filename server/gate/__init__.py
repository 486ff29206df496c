"""The one path from any agent's hook to a decision."""
