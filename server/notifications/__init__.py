"""Tells the person, outside the editor, that an agent needs them.

1. A `Matter` is something to tell of (`matters`). It is a wait, for a preview, a request or a
   session's own prompt (`waits`), or the end of a long turn (`turn_ends`).
2. The `notifier` tells of each at most once: when it is due, is still open, and the person is not
   looking at it. Matters that come together make one message. With none, it has no timer.
3. A message names agents, places and files. It never quotes a file, a command or a prompt, since
   it may leave the machine.
4. `delivery` gives it to `notify_command` or to the desktop. Nothing waits for that.
"""
