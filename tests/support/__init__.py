"""Real processes for tests: the daemon, Neovim on a terminal, and a scripted agent."""
