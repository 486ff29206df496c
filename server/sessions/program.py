"""A program on a PTY: starting it, its bytes in both directions, and ending all that it started."""

import asyncio
import fcntl
import os
import re
import signal
import sys
import termios
from collections.abc import Callable

import psutil
import structlog

from protocol.errors import LimitError, SessionError
from protocol.limits import UNREAD_INPUT_BYTES
from protocol.session import Start
from protocol.viewer import with_ctrl
from server.sessions import Size
from server.system import processes

log = structlog.get_logger()

# A PTY gives 4 KiB at most. One turn of the event loop takes this many, to be fair to the rest.
_READS_A_TURN = 8
_FULL_READ = 1024
_GRACE_SECONDS = 2.0
# A program is sent SIGCONT after each Ctrl-Z, and again later in case it is slow. With no shell
# above it, the system drops its SIGTSTP, so nothing shows that it has given up the terminal.
_CTRL_Z = re.compile(with_ctrl("z"))
_RESUME_SECONDS = 0.3, 1.5, 5.0
# Erasing takes a whole character. Linux and macOS agree on it; Python 3.11 has no name for it.
_IUTF8 = 0x4000
_LINE_BYTES = 4095 if sys.platform == "linux" else 1023


def _in_child() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    # The daemon may have been started with these ignored, which a program would inherit.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTSTP):
        signal.signal(number, signal.SIG_DFL)


def _signal(processes: set[psutil.Process], *numbers: int) -> None:
    for process in processes:
        try:
            for number in numbers:
                process.send_signal(number)
        except psutil.NoSuchProcess:
            continue
        except psutil.AccessDenied:
            log.warning("cannot end a process of another user", pid=process.pid)


def _family(leader: int) -> set[psutil.Process]:
    """The processes on the leader's terminal, in any process group, and all that they started."""
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        try:
            if processes.leader(pid) == leader and (process := psutil.Process(pid)) not in found:
                found |= {process, *process.children(recursive=True)}
        except psutil.NoSuchProcess:
            continue
    return found


class Program:
    """A PTY and the program on it. `output` is called with all that the program writes."""

    _process: asyncio.subprocess.Process

    def __init__(self, size: Size, output: Callable[[bytes], None]) -> None:
        self._output = output
        self._loop = asyncio.get_running_loop()
        # The program's side stays open here too, so that a program can close it and open it again.
        self._daemon_side, self._program_side = os.openpty()
        self.is_open = True
        self._unread = bytearray()
        self._ending = asyncio.Lock()
        self._has_ended = False
        os.set_blocking(self._daemon_side, False)
        modes = termios.tcgetattr(self._program_side)
        modes[0] |= _IUTF8
        termios.tcsetattr(self._program_side, termios.TCSANOW, modes)
        self.resize(size)

    async def start(self, start: Start, environment: dict[str, str]) -> None:
        try:
            self._process = await asyncio.create_subprocess_exec(
                *start.arguments,
                executable=start.program,
                cwd=start.folder,
                env=environment,
                umask=start.umask,
                stdin=self._program_side,
                stdout=self._program_side,
                stderr=self._program_side,
                start_new_session=True,
                preexec_fn=_in_child,
            )
        except (OSError, ValueError) as error:
            self._close()
            raise SessionError(f"Cannot start {start.command[0]}: {error}") from None
        self.pid = self._process.pid
        self._loop.add_reader(self._daemon_side, self.read)

    def read(self) -> bool:
        """Pass on the output that is waiting. Return whether there may be more."""
        pieces: list[bytes] = []
        try:
            while self.is_open and len(pieces) < _READS_A_TURN:
                if not (piece := os.read(self._daemon_side, 65536)):
                    # macOS takes the terminal away when its program exits.
                    self._loop.remove_reader(self._daemon_side)
                    break
                pieces.append(piece)
                if len(piece) < _FULL_READ:
                    break
        except BlockingIOError:
            pass
        except OSError as error:
            log.info("a session's terminal has hung up", cause=error.strerror)
            self._loop.remove_reader(self._daemon_side)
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
        return int(termios.tcgetattr(self._daemon_side)[3]) if self.is_open else 0

    @property
    def longest_line(self) -> int | None:
        """The bytes of a line past which input is dropped, or None if it is not read by lines."""
        return _LINE_BYTES if self.local_modes & termios.ICANON else None

    def _flush(self) -> None:
        try:
            del self._unread[: os.write(self._daemon_side, self._unread)]
        except BlockingIOError:
            pass
        except OSError as error:
            log.info("a session's terminal takes no input", cause=error.strerror)
            self._unread.clear()
        if self._unread:
            self._loop.add_writer(self._daemon_side, self._flush)
        else:
            self._loop.remove_writer(self._daemon_side)

    def resize(self, size: Size) -> None:
        if self.is_open:
            termios.tcsetwinsize(self._daemon_side, (size.rows, size.columns))

    def foreground(self) -> int | None:
        """The process group that has the terminal."""
        return os.tcgetpgrp(self._daemon_side) if self.is_open else None

    def resume_if_stopped(self) -> None:
        """Resume a program that has suspended itself, since no shell is here to bring it back."""
        try:
            if self.is_open and psutil.Process(self.pid).status() == psutil.STATUS_STOPPED:
                self._resume()
        except psutil.NoSuchProcess:
            return

    def _resume(self) -> None:
        try:
            if self.is_open:
                os.killpg(self.pid, signal.SIGCONT)
        except (ProcessLookupError, PermissionError):
            log.debug("nothing to resume", pid=self.pid)

    async def wait(self) -> int:
        """Return its exit code once nothing of it is left, and its last output has been read."""
        code = await self._process.wait()
        await self.end()
        # Bounded, as a process that has left its family may still be writing.
        for _ in range(100):
            if not self.read():
                break
        self._close()
        return code if code >= 0 else 128 - code

    async def end(self) -> None:
        """End the program and all that it started: by SIGHUP and SIGTERM, and later SIGKILL."""
        async with self._ending:
            # Once they have all gone, the pid may become another's.
            if self._has_ended:
                return
            family = await asyncio.to_thread(_family, self.pid)
            _signal(family, signal.SIGHUP, signal.SIGTERM, signal.SIGCONT)
            deadline = self._loop.time() + _GRACE_SECONDS
            # Most are not our children, so there is nothing to wait on.
            while any(map(processes.is_alive, family)) and self._loop.time() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            family |= await asyncio.to_thread(_family, self.pid)
            # All stop first: an agent that saw its hook die would write the file.
            _signal(family, signal.SIGSTOP)
            _signal(family, signal.SIGKILL)
            self._has_ended = True

    def _close(self) -> None:
        self.is_open = False
        self._unread.clear()
        self._loop.remove_reader(self._daemon_side)
        self._loop.remove_writer(self._daemon_side)
        os.close(self._daemon_side)
        os.close(self._program_side)
