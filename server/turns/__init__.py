"""Records what each turn of an agent did to a workspace's files, and undoes it.

1. A turn is all that follows one prompt of the person's: the agent's tools, its subagents and its
   commands in the background. `recorder` is told of each as its hook comes.
2. A snapshot is the workspace at one moment: a tree in a private git repository, and a side file
   of what a tree cannot hold (`snapshots`). The user's own repository is only read.
3. A turn opens with a snapshot, takes another as a checkpoint when each tool ends, and closes with
   a last one (`open_turns`). No agent waits for one past a deadline (`deadlines`). If one fails,
   the turn is listed as unrecorded, with the cause.
4. A turn's changes are the difference between its first and last snapshots, less what others are
   known to have done (`attribution`): saves from Neovim and undos (`saves`), the files that a rival
   turn named (`overlap`), and what a move of git's HEAD brought (`reflog`, `brought`).
5. A change that may be someone else's stays in, as uncertain. The usual cause is that the file's
   time falls where none of the agent's tools ran (`activity`, `checkpoints`).
6. What changed and cannot be recorded is named, with its cause (`unrecorded`).
7. A turn is recorded in one workspace. If its agent enters another worktree, that gets a turn of
   its own, to which the first points (`worktrees`).
8. A turn may be recorded before it is over, and again later under the same id (`closing`). One
   that was closed is opened again if its agent goes on with no new prompt (`opening`).
9. Each turn is a versioned JSON file (`records`, `stored`) in its workspace's `history`. The
   `archive` has all the workspaces, and whoever uses one's repository holds its lock.
10. An undo merges a turn's changes back into the files as they are now (`undo`), and is recorded
    as a turn itself (`undoing`). Only `disk` writes into a workspace.
"""
