"""How both listeners read from their sockets."""

import asyncio

_READ_BYTES = 16 * 1024


def read_in_small_pieces(transport: asyncio.BaseTransport) -> None:
    """Make the transport read 16 KiB at a time, so that the daemon's memory stays level.

    asyncio allocates 256 KiB for each read, and then shrinks it to what came. With many short
    messages that fragments glibc's heap. The attribute is undocumented; `make soak` shows whether
    it still works.
    """
    transport.max_size = _READ_BYTES  # type: ignore[attr-defined]
