"""Frames in both directions on a Unix socket. A frame can bring another socket with it.

asyncio's streams cannot pass a socket, and do not give up the bytes that they have buffered, which
a holder needs when it renews itself.
"""

import asyncio
import os
import socket
from collections import deque
from collections.abc import Callable

from protocol import viewer as wire

_READ_BYTES = 64 * 1024
_DRAINED_BYTES = 64 * 1024


class Channel:
    """One connection. `heard` gets each frame, and `lost` is called if the other end hangs up."""

    def __init__(
        self,
        link: socket.socket,
        heard: Callable[[bytes, bytes], None],
        lost: Callable[[], None],
        announced: Callable[[int], None] = lambda _: None,
    ) -> None:
        """`announced` gets the length of a frame that has yet to arrive whole."""
        self._announced = announced
        self.link = link
        self._heard = heard
        self._lost = lost
        self._loop = asyncio.get_running_loop()
        self.received = bytearray()
        self.unsent = bytearray()
        # The sockets that have arrived. Each comes no later than its frame.
        self.sockets: deque[socket.socket] = deque()
        self._to_pass: deque[socket.socket] = deque()
        self._has_room = asyncio.Event()
        self._is_blocked = False
        self.is_open = True
        link.setblocking(False)
        self._loop.add_reader(link.fileno(), self._read)

    def send(self, kind: bytes, payload: bytes = b"", passed: socket.socket | None = None) -> None:
        if self.is_open:
            self.unsent += wire.frame(kind, payload)
            if passed:
                self._to_pass.append(passed.dup())
            if not self._is_blocked:
                self.flush()

    async def drain(self, most: int = _DRAINED_BYTES) -> None:
        """Wait until no more than this many bytes are unsent."""
        while len(self.unsent) > most:
            self._has_room.clear()
            await self._has_room.wait()

    def flush(self) -> None:
        try:
            # Each socket goes with one byte. Its frame is longer, so there is always a byte left.
            while self._to_pass:
                socket.send_fds(self.link, [self.unsent[:1]], [self._to_pass[0].fileno()])
                del self.unsent[:1]
                self._to_pass.popleft().close()
            del self.unsent[: self.link.send(self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            # The other end has gone. Reading finds that out, after its last frames.
            self.unsent.clear()
            self._to_pass.clear()
        if bool(self.unsent) != self._is_blocked:
            self._is_blocked = not self._is_blocked
            if self._is_blocked:
                self._loop.add_writer(self.link.fileno(), self.flush)
            else:
                self._loop.remove_writer(self.link.fileno())
        self._has_room.set()

    def take(self, data: bytes) -> None:
        """Go on as if these bytes had just been read."""
        self.received += data
        for kind, payload in wire.take_frames(self.received):
            if self.is_open:
                self._heard(kind, payload)
        if len(self.received) >= wire.HEAD.size:
            self._announced(wire.HEAD.unpack_from(self.received)[1])

    def _read(self) -> None:
        try:
            data, numbers, _, _ = socket.recv_fds(self.link, _READ_BYTES, 16)
        except BlockingIOError:
            return
        except ConnectionError:
            data = b""
        if not data:
            self.close()
            self._lost()
            return
        for number in numbers:
            os.set_inheritable(number, False)
            self.sockets.append(socket.socket(fileno=number))
        self.take(data)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            self._loop.remove_reader(self.link.fileno())
            self._loop.remove_writer(self.link.fileno())
            for each in (self.link, *self._to_pass, *self.sockets):
                each.close()
            self.unsent.clear()
            self._has_room.set()
