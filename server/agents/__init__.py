"""One module for each integration."""
