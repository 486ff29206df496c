"""A holder: the process that keeps one session's program, PTY and grid, with or without a daemon.

1. `holder` joins a `program` on a PTY to a `grid`, which is the one true screen, and which alone
   answers the program's queries. `service` offers that to the daemon, on a socket of its own.
2. `stream` cuts the program's output between escape sequences. Each piece goes to the viewers and
   then to the grid.
3. A `viewer` is a terminal, a Neovim or a page, on the socket of an `attachment`. One that keeps up
   and has the grid's size gets the output itself. Any other is brought up to date by `painting`.
4. The grid takes the smallest size in view. `resizing` collects the program's answer to a new size,
   and `merge` joins that to the history, so that no text is doubled or lost.
5. `activity` tells whether the program is working, waiting or idle. `sending` types prompts.
6. If the grid crashes, `renewal` starts the holder again in the same process, with a new grid.

There is one holder for each session, so it must be small and start quickly. Nothing here imports
pydantic or structlog, `declarations` spares it a C parser, and no timer runs while it is idle.
"""
