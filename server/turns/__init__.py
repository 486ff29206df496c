"""Records what each turn of an agent did to a workspace's files, and undoes it.

A turn is all that follows one prompt of the user's: the agent's tools, its subagents and its
commands in the background. `records` says what is known of one.

- `store/` keeps one workspace's snapshots and turns on disk, and knows nothing of hooks.
- `recording/` follows an agent's hooks, and works out which changes were that agent's.
- `undo/` takes a turn's changes back. No other code here writes into a workspace.

The `archive` has all the workspaces, `places` names them for the user, and `model_notes` tells the
model what became of its turns.
"""
