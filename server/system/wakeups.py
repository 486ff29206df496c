"""Waits in the kernel, with no timer, for a process to exit or for a folder's files to change."""

import asyncio
import os
import select
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import psutil
import structlog
from watchdog import events
from watchdog.observers import Observer

log = structlog.get_logger()

# Only where the kernel refuses to wait for us.
_POLL_SECONDS = 5.0
_WRITES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirMovedEvent,
]


def _exit_descriptor(pid: int, stack: ExitStack) -> int:
    """Return a descriptor that becomes readable when the process exits."""
    if sys.platform == "linux":
        descriptor = os.pidfd_open(pid)
        stack.callback(os.close, descriptor)
        return descriptor
    if sys.platform == "darwin":
        queue = select.kqueue()
        stack.callback(queue.close)
        queue.control([select.kevent(pid, select.KQ_FILTER_PROC, fflags=select.KQ_NOTE_EXIT)], 0)
        return queue.fileno()
    raise OSError("This system has no such descriptor")


async def exit_of(pid: int) -> None:
    """Wait until a process, which need not be our child, has exited."""
    loop = asyncio.get_running_loop()
    with ExitStack() as stack:
        try:
            descriptor = _exit_descriptor(pid, stack)
        # A Python that was built for old kernels has no pidfd_open.
        except (OSError, AttributeError):
            while psutil.pid_exists(pid):  # noqa: ASYNC110
                await asyncio.sleep(_POLL_SECONDS)
            return
        exited = asyncio.Event()
        loop.add_reader(descriptor, exited.set)
        stack.callback(loop.remove_reader, descriptor)
        await exited.wait()


class _Handler(events.FileSystemEventHandler):
    def __init__(self, wake: Callable[[], object]) -> None:
        self._wake = wake

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        self._wake()


@asynccontextmanager
async def writes_in(folder: Path) -> AsyncIterator[asyncio.Event]:
    """Give an event that is set at first, and again whenever a file below the folder is written."""

    def wake() -> None:
        if not written.is_set():
            loop.call_soon_threadsafe(written.set)

    async def poll() -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            written.set()

    loop = asyncio.get_running_loop()
    written = asyncio.Event()
    written.set()
    observer = Observer()
    observer.schedule(_Handler(wake), str(folder), recursive=True, event_filter=_WRITES)
    # It walks the whole folder, and can be stopped only once it has done so.
    starting = asyncio.ensure_future(asyncio.to_thread(observer.start))
    polling = None
    try:
        await asyncio.wait([starting])
        if error := starting.exception():
            log.warning("cannot watch a folder", folder=str(folder), cause=str(error))
            polling = asyncio.create_task(poll())
        yield written
    finally:
        if polling:
            polling.cancel()
        await asyncio.wait([starting])
        if not starting.exception():
            await asyncio.to_thread(observer.stop)
