"""The `code-preview` command.

Each module in `parsing.GROUPS` adds its commands to the parser, each with a handler. A handler
returns its exit code or raises CallError, whose message `main` prints. Most handlers make a few
calls on the control socket and print the result through `output`; the rules are the daemon's.
`detached` starts a daemon for those that need one, and `restarting` replaces one of another
version.

All groups are loaded for every command, so each imports what is slow to load inside its handlers.
"""

import os
import sys
import time
from contextlib import closing

from protocol.errors import CallError
from server.cli.output import warn
from server.control import shortcut

_THREAD_SECONDS = 0.5


def _run(words: list[str]) -> int:
    match words:
        # People go in and out of sessions all day, and parsing would double the wait.
        case ["session", "attach", name] if not name.startswith("-") and sys.stdin.isatty():
            if opened := shortcut.open_link():
                from server.cli import attaching

                with closing(opened[0]):
                    return attaching.show(*opened, name)
    from server.cli import parsing

    return parsing.run_command(words)


def main(argv: list[str] | None = None) -> int:
    try:
        code = _run(sys.argv[1:] if argv is None else argv)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (CallError, OSError) as error:
        warn(str(error))
        return 1
    except KeyboardInterrupt:
        return 130
    finally:
        _let_threads_end()
    return code


def _let_threads_end() -> None:
    """Wait briefly for the Neovims' threads: Python can crash if one wakes while it exits."""
    import threading

    deadline = time.monotonic() + _THREAD_SECONDS
    for thread in threading.enumerate():
        if thread.daemon:
            # A suspended Neovim's thread never ends, but does not wake either.
            thread.join(max(0, deadline - time.monotonic()))
