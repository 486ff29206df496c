"""Keeps a workspace's snapshots and turns on disk.

1. A `workspace` is the way in. Whoever uses its repository holds its lock.
2. A snapshot is the workspace at one moment (`snapshots`): a tree in a private git repository
   (`git`, `index`, `objects`), and a side file of what a tree cannot hold (`extras`).
3. It leaves out what git ignores (`ignoring`) and git's own data (`git_data`). The user's own
   repositories are only read (`checkouts`).
4. Each turn is a versioned JSON file (`stored`) in the workspace's `history`, which `pruning` keeps
   within its limits.
"""
