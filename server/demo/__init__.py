"""The demo: a private daemon, a sample project, a Neovim and a scripted agent."""

import asyncio
import signal
import sys
from collections.abc import Callable

from protocol.errors import CallError
from server.demo import guided, unattended
from server.demo.stage import Stage


def run(say: Callable[[str], None], *, with_person: bool) -> int:
    if sys.platform == "win32":
        raise CallError("The demo is not available on Windows")
    return asyncio.run(_run(say, with_person))


async def _run(say: Callable[[str], None], with_person: bool) -> int:
    task = asyncio.current_task()
    assert task is not None
    signals: list[int] = []

    def interrupt(number: int) -> None:
        # A second Ctrl-C must not cut the clearing up short.
        if not signals:
            task.cancel()
        signals.append(number)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, interrupt, number)
    try:
        async with Stage.set_up() as stage:
            await (guided.play if with_person else unattended.play)(stage, say)
    except asyncio.CancelledError:
        return 128 + signals[0]
    return 0
