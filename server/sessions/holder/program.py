"""A program on a PTY: starting it, its bytes in both directions, and ending all that it started."""

import asyncio
import fcntl
import logging
import os
import re
import signal
import subprocess
import sys
import termios
from collections.abc import Callable

from protocol.errors import LimitError, SessionError
from protocol.limits import UNREAD_INPUT_BYTES
from protocol.viewer import with_ctrl
from server.sessions import Size, family
from server.sessions.holder.renewal import Kept, inherited

log = logging.getLogger(__name__)

# A PTY gives 4 KiB at most. One turn of the event loop takes this many, to be fair to the rest.
_READS_A_TURN = 8
_FULL_READ = 1024
# A program is sent SIGCONT after each Ctrl-Z, and again later in case it is slow. With no shell
# above it, the system drops its SIGTSTP, so nothing shows that it has given up the terminal.
_CTRL_Z = re.compile(with_ctrl("z"))
_RESUME_SECONDS = 0.3, 1.5, 5.0
# Erasing takes a whole character. Linux and macOS agree on it; Python 3.11 has no name for it.
_IUTF8 = 0x4000
_LINE_BYTES = 4095 if sys.platform == "linux" else 1023


def _in_child() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # The holder may have these ignored, which a program would inherit.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


def launch(start: Kept, environment: dict[str, str]) -> Kept:
    """Start a program on a new PTY, and return what a `Program` is made from."""
    # The program's side stays open here too, so that a program can close it and open it again.
    our_side, program_side = os.openpty()
    os.set_blocking(our_side, False)
    modes = termios.tcgetattr(program_side)
    modes[0] |= _IUTF8
    termios.tcsetattr(program_side, termios.TCSANOW, modes)
    termios.tcsetwinsize(our_side, (start["rows"], start["columns"]))
    try:
        process = subprocess.Popen(
            start["arguments"],
            executable=start["program"],
            cwd=start["folder"],
            env=environment,
            umask=start["umask"],
            stdin=program_side,
            stdout=program_side,
            stderr=program_side,
            start_new_session=True,
            preexec_fn=_in_child,
        )
    except (OSError, ValueError) as error:
        raise SessionError(f"Cannot start {start['command'][0]}: {error}") from None
    # `Program` reaps it. Popen would try to as well, unless it takes the process for ended.
    process.returncode = 0
    return {"pid": process.pid, "sides": [our_side, program_side], "code": None, "unread": ""}


class Program:
    """A PTY and the child on it. `output` is called with all that the program writes."""

    def __init__(self, kept: Kept, output: Callable[[bytes], None]) -> None:
        self._output = output
        self._loop = asyncio.get_running_loop()
        self.pid: int = kept["pid"]
        self.is_open = bool(kept["sides"])
        sides: list[int] = kept["sides"] or [-1, -1]
        self._our_side, self._program_side = sides
        # Negative if a signal ended it.
        self._code: int | None = kept["code"]
        self._unread = bytearray.fromhex(kept["unread"])
        self._child_changed = asyncio.Event()
        self._ending = asyncio.Lock()
        self._has_ended = not self.is_open
        self._loop.add_signal_handler(signal.SIGCHLD, self._child_changed.set)
        if self.is_open:
            self._loop.add_reader(self._our_side, self.read)
        if self._unread:
            self._flush()

    def keep(self) -> Kept:
        sides = [self._our_side, self._program_side] if self.is_open else []
        return {
            "pid": self.pid,
            "sides": list(map(inherited, sides)),
            "code": self._code,
            "unread": self._unread.hex(),
        }

    def read(self) -> bool:
        """Pass on the output that is waiting. Return whether there may be more."""
        pieces: list[bytes] = []
        try:
            while self.is_open and len(pieces) < _READS_A_TURN:
                if not (piece := os.read(self._our_side, 65536)):
                    # macOS takes the terminal away when its program exits.
                    self._loop.remove_reader(self._our_side)
                    break
                pieces.append(piece)
                if len(piece) < _FULL_READ:
                    break
        except BlockingIOError:
            pass
        except OSError as error:
            log.info("a session's terminal has hung up: %s", error.strerror)
            self._loop.remove_reader(self._our_side)
        if pieces:
            self._output(b"".join(pieces))
        return bool(pieces)

    def write(self, data: bytes) -> None:
        if len(self._unread) + len(data) > UNREAD_INPUT_BYTES:
            limit = f"{UNREAD_INPUT_BYTES >> 20} MiB"
            raise LimitError(f"The limit of {limit} of input that a program has not read is passed")
        if self.is_open:
            for delay in _RESUME_SECONDS if _CTRL_Z.search(data) else ():
                self._loop.call_later(delay, self._resume)
            waiting = bool(self._unread)
            self._unread += data
            if not waiting:
                self._flush()

    @property
    def has_unread_input(self) -> bool:
        return bool(self._unread)

    @property
    def local_modes(self) -> int:
        """The terminal's local modes, which say whether it reads by lines and echoes."""
        return int(termios.tcgetattr(self._our_side)[3]) if self.is_open else 0

    @property
    def longest_line(self) -> int | None:
        """The bytes of a line past which input is dropped, or None if it is not read by lines."""
        return _LINE_BYTES if self.local_modes & termios.ICANON else None

    def _flush(self) -> None:
        try:
            del self._unread[: os.write(self._our_side, self._unread)]
        except BlockingIOError:
            pass
        except OSError as error:
            log.info("a session's terminal takes no input: %s", error.strerror)
            self._unread.clear()
        if self._unread:
            self._loop.add_writer(self._our_side, self._flush)
        else:
            self._loop.remove_writer(self._our_side)

    def resize(self, size: Size) -> None:
        if self.is_open:
            termios.tcsetwinsize(self._our_side, (size.rows, size.columns))

    def foreground(self) -> int | None:
        """The process group that has the terminal."""
        return os.tcgetpgrp(self._our_side) if self.is_open else None

    def _resume(self) -> None:
        try:
            if self.is_open:
                os.killpg(self.pid, signal.SIGCONT)
        except (ProcessLookupError, PermissionError):
            log.debug("nothing to resume")

    async def wait(self) -> int:
        """Return its exit code, once its last output has been read.

        What a program leaves running when it exits is its own affair, as on any terminal. If a
        signal has ended it, it had no say, and all that it started is ended too.
        """
        while self._code is None:
            self._child_changed.clear()
            pid, status = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)  # noqa: ASYNC222
            if not pid:
                await self._child_changed.wait()
            elif os.WIFSTOPPED(status):
                # No shell is here to bring back a program that has suspended itself.
                self._resume()
            else:
                self._code = os.waitstatus_to_exitcode(status)
        if self._code < 0 or self._ending.locked():
            await self.end()
        self._has_ended = True
        # Bounded, as a process that it has left may still be writing.
        for _ in range(100):
            if not self.read():
                break
        if self.is_open:
            self._close()
        return self._code if self._code >= 0 else 128 - self._code

    async def end(self) -> None:
        """End the program and all that it started."""
        async with self._ending:
            # Once they have all gone, the pid may become another's.
            if not self._has_ended:
                await family.end(self.pid)
                self._has_ended = True

    def _close(self) -> None:
        self.is_open = False
        self._unread.clear()
        self._loop.remove_reader(self._our_side)
        self._loop.remove_writer(self._our_side)
        os.close(self._our_side)
        os.close(self._program_side)
