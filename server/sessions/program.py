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
_READS_A_TURN, _FULL_READ = 8, 1024
_GRACE_SECONDS = 2.0
# With no shell above it, the system drops a program's SIGTSTP, and nothing shows that it has given
# up the terminal and waits for SIGCONT. So that follows the key, and again for a slow one.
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


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _family(leader: int) -> set[psutil.Process]:
    """Those on its terminal, whatever their process group, and all that they have started."""
    found: set[psutil.Process] = set()
    for pid in psutil.pids():
        try:
            if processes.leader(pid) == leader and (process := psutil.Process(pid)) not in found:
                found |= {process, *process.children(recursive=True)}
        except psutil.NoSuchProcess:
            continue
    return found


class Program:
    _process: asyncio.subprocess.Process

    def __init__(self, size: Size, output: Callable[[bytes], None]) -> None:
        self._output, self._loop = output, asyncio.get_running_loop()
        # The far side stays open here too, so that a program can close it and open it again.
        self._near, self._far = os.openpty()
        self.is_open = True
        self._unread = bytearray()
        self._ending = asyncio.Lock()
        self._has_ended = False
        os.set_blocking(self._near, False)
        modes = termios.tcgetattr(self._far)
        modes[0] |= _IUTF8
        termios.tcsetattr(self._far, termios.TCSANOW, modes)
        self.resize(size)

    async def start(self, start: Start, environment: dict[str, str]) -> None:
        try:
            self._process = await asyncio.create_subprocess_exec(
                *start.arguments,
                executable=start.program,
                cwd=start.folder,
                env=environment,
                umask=start.umask,
                stdin=self._far,
                stdout=self._far,
                stderr=self._far,
                start_new_session=True,
                preexec_fn=_in_child,
            )
        except (OSError, ValueError) as error:
            self._close()
            raise SessionError(f"Cannot start {start.command[0]}: {error}") from None
        self.pid = self._process.pid
        self._loop.add_reader(self._near, self.read)

    def read(self) -> bool:
        """Return whether there may be more."""
        pieces: list[bytes] = []
        try:
            while self.is_open and len(pieces) < _READS_A_TURN:
                if not (piece := os.read(self._near, 65536)):
                    # macOS takes the terminal away when its program exits.
                    self._loop.remove_reader(self._near)
                    break
                pieces.append(piece)
                if len(piece) < _FULL_READ:
                    break
        except BlockingIOError:
            pass
        except OSError as error:
            log.info("a session's terminal has hung up", cause=error.strerror)
            self._loop.remove_reader(self._near)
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
    def longest_line(self) -> int | None:
        """While the terminal gathers input into lines, it drops what passes this many bytes."""
        return _LINE_BYTES if termios.tcgetattr(self._near)[3] & termios.ICANON else None

    def _flush(self) -> None:
        try:
            del self._unread[: os.write(self._near, self._unread)]
        except BlockingIOError:
            pass
        except OSError as error:
            log.info("a session's terminal takes no input", cause=error.strerror)
            self._unread.clear()
        if self._unread:
            self._loop.add_writer(self._near, self._flush)
        else:
            self._loop.remove_writer(self._near)

    def resize(self, size: Size) -> None:
        if self.is_open:
            termios.tcsetwinsize(self._near, (size.rows, size.columns))

    def foreground(self) -> int | None:
        """The process group that has the terminal."""
        return os.tcgetpgrp(self._near) if self.is_open else None

    def resume_if_stopped(self) -> None:
        """One that suspends itself has no shell here to bring it back."""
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
        async with self._ending:
            # Once they have all gone, the pid may become another's.
            if self._has_ended:
                return
            family = await asyncio.to_thread(_family, self.pid)
            _signal(family, signal.SIGHUP, signal.SIGTERM, signal.SIGCONT)
            deadline = self._loop.time() + _GRACE_SECONDS
            # Most are not our children, so there is nothing to wait on.
            while any(map(_is_alive, family)) and self._loop.time() < deadline:  # noqa: ASYNC110
                await asyncio.sleep(0.02)
            family |= await asyncio.to_thread(_family, self.pid)
            # All stop first: an agent that saw its hook die would write the file.
            _signal(family, signal.SIGSTOP)
            _signal(family, signal.SIGKILL)
            self._has_ended = True

    def _close(self) -> None:
        self.is_open = False
        self._unread.clear()
        self._loop.remove_reader(self._near)
        self._loop.remove_writer(self._near)
        os.close(self._near)
        os.close(self._far)
