"""`python -I -m server.sessions.holder SOCKET`, with the daemon's link as standard input.

A holder that renews itself adds the number of a file that holds its state.
"""

import os
import sys


def main() -> None:
    path, *renewed = sys.argv[1:]
    # The daemon's child exits at once, so that the holder is nobody's to reap or to end.
    if not renewed and os.fork():
        os._exit(0)
    # asyncio would load OpenSSL, which takes 4 MiB.
    sys.modules["ssl"] = None  # type: ignore[assignment]
    from server.sessions.holder import declarations

    declarations.load(os.path.dirname(os.path.dirname(path)))  # noqa: PTH120
    from server.sessions.holder import renewal, service

    service.run(path, renewal.read(int(renewed[0])) if renewed else None)


if __name__ == "__main__":
    main()
