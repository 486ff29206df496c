"""The demo: a private daemon, a sample project, a Neovim and a scripted agent.

`stage` makes a scratch home and starts the real programs in it. `agent` proposes the edits of
`sample` as Claude Code would. The user reviews them in Neovim (`guided`) or on the page
(`in_browser`). With no terminal, `unattended` types the keys itself and checks the answers.
"""

import asyncio
import signal
import sys
from collections.abc import Callable

from protocol.errors import CallError
from server.demo import guided, in_browser, unattended
from server.demo.stage import Stage
from server.reviewers import web


def run(say: Callable[[str], None], *, on_terminal: bool, on_page: bool = False) -> int:
    """Play the demo, and return its exit code."""
    if sys.platform == "win32":
        raise CallError("The demo is not available on Windows")
    if on_page and not web.is_built():
        raise CallError(web.MISSING)
    return asyncio.run(_run(say, on_terminal, on_page))


async def _run(say: Callable[[str], None], on_terminal: bool, on_page: bool) -> int:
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
            if on_page:
                await in_browser.play(stage, say)
            else:
                stage.check_neovim()
                await (guided.play if on_terminal else unattended.play)(stage, say)
    except asyncio.CancelledError:
        return 128 + signals[0]
    return 0
