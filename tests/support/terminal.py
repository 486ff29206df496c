import fcntl
import os
import pty
import re
import subprocess
import termios
import threading
import time
from contextlib import contextmanager

import psutil
import pyghostty

from tests.support.detached import kill
from tests.support.waiting import PATIENCE, until

# A failed test shows their screens: a prompt there explains most timeouts.
RUNNING = []
# A program sets this mode while it draws a frame. A terminal shows the frame when that ends, or
# when it has waited long enough.
_SYNCHRONIZED_OUTPUT = 2026
_FRAME_SECONDS = 1


def with_history(size):
    """A terminal that keeps all of its history."""
    grid = pyghostty.Terminal(*size, scrollback=100_000)
    option = pyghostty.lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES
    pyghostty.lib.ghostty_terminal_set(grid._t[0], option, pyghostty.ffi.NULL)
    return grid


class Terminal:
    """A program on a PTY, and the screen that it draws."""

    def __init__(self, command, *, cwd, env, size=(100, 30)):
        self.size, self.raw = size, bytearray()
        self._lock = threading.Condition()
        self._frame_due = 0
        self._grid = with_history(size)
        self._fd, child = pty.openpty()
        self._grid.on_reply(self._reply)
        termios.tcsetwinsize(self._fd, size[::-1])
        self.process = subprocess.Popen(
            list(map(str, command)),
            cwd=cwd,
            env=env,
            stdin=child,
            stdout=child,
            stderr=child,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY),
        )
        os.close(child)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        RUNNING.append(self)

    def _reply(self, data):
        os.write(self._fd, data)

    def _read(self):
        try:
            while data := os.read(self._fd, 65536):
                with self._lock:
                    self.raw += data
                    was_drawing = self._is_drawing()
                    self._grid.feed(data)
                    if not was_drawing or b"\x1b[?2026h" in data:
                        self._frame_due = time.monotonic() + _FRAME_SECONDS
                    self._lock.notify_all()
                self.fed()
        except OSError:
            # Linux reports the end of a PTY as EIO.
            return

    def _is_drawing(self):
        return self._grid.mode(_SYNCHRONIZED_OUTPUT)

    @contextmanager
    def _whole_frame(self):
        """Hold the grid as a person would see it. The reading thread cannot wait for itself."""
        with self._lock:
            if threading.current_thread() is not self._reader:
                seconds = self._frame_due - time.monotonic()
                self._lock.wait_for(lambda: not self._is_drawing(), seconds)
            yield

    def fed(self):
        """Called on the reading thread whenever the screen may have changed."""

    def type(self, text):
        os.write(self._fd, text.encode())

    def screen(self):
        with self._whole_frame():
            return self._grid.text()

    def contents(self):
        with self._whole_frame():
            return self._grid.contents()

    def cursor(self):
        with self._whole_frame():
            return tuple(self._grid.cursor)

    def has_mode(self, number):
        with self._lock:
            return self._grid.mode(number)

    def settings(self):
        return termios.tcgetattr(self._fd)

    def resize(self, size):
        with self._lock:
            self.size = size
            self._grid.resize(*size)
            termios.tcsetwinsize(self._fd, size[::-1])

    def style(self, column, row):
        with self._whole_frame():
            return self._grid.style(column, row)

    def see(self, pattern, timeout=PATIENCE):
        return until(
            lambda: re.search(pattern, self.screen(), re.MULTILINE),
            lambda: f"No {pattern!r} on this screen:\n{self.screen()}",
            timeout,
        )

    def see_no(self, pattern):
        until(
            lambda: not re.search(pattern, self.screen(), re.MULTILINE),
            lambda: f"{pattern!r} is still on this screen:\n{self.screen()}",
        )

    def close(self):
        """End the program and the processes that it started."""
        RUNNING.remove(self)
        if self.process.poll() is None:
            started = psutil.Process(self.process.pid).children(recursive=True)
            self.process.kill()
            self.process.wait()
            kill(started)
        self._reader.join(5)
        os.close(self._fd)
