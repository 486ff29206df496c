"""Makes the user's Neovims a reviewer."""
