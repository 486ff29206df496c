"""Gives a message to the user's command, or to the desktop. No shell or script ever reads it."""

import asyncio
import html
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil
import structlog

from protocol.notification import Notification
from server.system import paths

log = structlog.get_logger()

COMMAND_SECONDS = 20.0
_APPLESCRIPT = (
    *("-e", "on run argv"),
    *("-e", "display notification (item 2 of argv) with title (item 1 of argv)"),
    *("-e", "end run"),
)


def desktop_command(notification: Notification, platform: str = sys.platform) -> list[str]:
    if platform == "darwin":
        return ["osascript", *_APPLESCRIPT, "--", notification.title, notification.text]
    # notify-send reads backslash escapes in the body, and the desktop then reads markup.
    body = html.escape(notification.text, quote=False).replace("\\", "\\\\")
    return ["notify-send", f"--app-name={paths.NAME}", "--", notification.title, body]


def _kill_tree(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for each in (*process.children(recursive=True), process):
            with suppress(psutil.Error):
                each.kill()


async def _run(command: Sequence[str], given: bytes) -> str | None:
    """Return what went wrong. The output is dropped, since it may quote a secret address."""
    try:
        process = await asyncio.create_subprocess_exec(
            os.path.expanduser(command[0]),  # noqa: PTH111, ASYNC240
            *command[1:],
            cwd=Path.home(),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return f"cannot be started: {getattr(error, 'strerror', error)}"
    try:
        await asyncio.wait_for(process.communicate(given), COMMAND_SECONDS)
    except TimeoutError:
        return f"was ended, as it had not finished after {COMMAND_SECONDS:g} seconds"
    finally:
        if process.returncode is None:
            _kill_tree(process.pid)
            await process.wait()
    return f"exited with {process.returncode}" if process.returncode else None


class Delivery:
    """Sends messages, and reports a command's failure once until it has worked again."""

    def __init__(self, report: Callable[[str], bool]) -> None:
        """`report` tells the person, and returns whether anyone was there to hear."""
        self._report = report
        self._reported: set[tuple[str, ...] | None] = set()
        self._unheard: str | None = None

    async def send(self, notification: Notification, own: Sequence[str] | None) -> None:
        """`own` is `notify_command`. None means the desktop, and an empty one nowhere."""
        command = desktop_command(notification) if own is None else own
        if not command:
            return
        if own is None and not shutil.which(command[0]):
            log.info("there is no desktop to notify", missing=command[0])
            return
        key = None if own is None else tuple(own)
        failure = await _run(command, notification.model_dump_json().encode() + b"\n")
        if failure is None:
            self._reported.discard(key)
            self._unheard = None
        elif key not in self._reported:
            self._reported.add(key)
            log.warning("a notification failed", program=command[0], cause=failure)
            self._unheard = (
                f"You were not notified: {command[0]} {failure}. See notify_command in config.toml"
            )
            self.report_unheard()

    def report_unheard(self) -> None:
        """Call this when a reviewer arrives, since a notification fails while nobody is there."""
        if self._unheard and self._report(self._unheard):
            self._unheard = None
