"""Lasting wiring, the Neovim loader, and editing settings files."""
