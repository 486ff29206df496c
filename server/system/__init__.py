"""Plumbing: JSON-RPC, HTTP, paths, logs and processes."""
