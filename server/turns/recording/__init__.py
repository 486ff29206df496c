"""Follows an agent's hooks, and works out which changes were that agent's.

1. The `recorder` is told of each prompt, tool and stop as its hook comes.
2. A turn opens with a snapshot, takes another as a checkpoint when each tool ends, and closes with
   a last one (`open_turns`). No agent waits for one past a deadline (`deadlines`). If one fails,
   the turn is listed as unrecorded, with the cause. In a large workspace it is the agent's next
   tool that waits for a checkpoint, which is usually over by then.
3. A turn's changes are the difference between its first and last snapshots, less what others are
   known to have done (`attribution`): saves from Neovim and undos (`saves`), the files that a rival
   turn named (`overlap`), and what a move of git's HEAD brought (`reflog`, `brought`).
4. A change that may be someone else's stays in, as uncertain. The usual cause is that the file's
   time falls where none of the agent's tools ran (`activity`, `checkpoints`). A file that may be
   the only copy of an unrecorded one is uncertain too (`moved_in`).
5. What changed and cannot be recorded is named, with its cause (`unrecorded`).
6. A turn is recorded in one workspace. If its agent enters another worktree, that gets a turn of
   its own, to which the first points.
7. A turn may be recorded before it is over, and again later under the same id (`closing`). One
   that was closed is opened again if its agent goes on with no new prompt (`opening`).
"""
