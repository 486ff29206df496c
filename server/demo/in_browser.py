"""The demo on the web page. The terminal tells what the agent got."""

import asyncio
import sys
from collections.abc import Callable

from server.demo import agent
from server.demo.sample import PROPOSALS
from server.demo.stage import Stage
from server.system import browser

_THINKING_SECONDS = 1.0


async def play(stage: Stage, say: Callable[[str], None]) -> None:
    def tell(*lines: str) -> None:
        for line in lines:
            say(line)
        sys.stdout.flush()

    daemon = await stage.start_daemon()
    address = await stage.control("web")
    tell(
        f"A scripted agent proposes {len(PROPOSALS)} edits to a sample project, at", address["url"]
    )
    await asyncio.to_thread(browser.show, address["once"])
    for number, proposal in enumerate(PROPOSALS, 1):
        count = f"{number}/{len(PROPOSALS)}"
        tell("", f"{count}  The agent wants to {proposal.intent}. {proposal.advice}.")
        tell(*agent.report(proposal, await agent.propose(daemon, stage.project, proposal)))
        await asyncio.sleep(_THINKING_SECONDS)
    tell("", "That was the last one. For the real thing, run `code-preview web` in your project.")
    if sys.stdin.isatty():
        tell("Enter ends the demo, and disconnects the page.")
        entered = asyncio.Event()
        asyncio.get_running_loop().add_reader(sys.stdin, entered.set)
        await entered.wait()
        asyncio.get_running_loop().remove_reader(sys.stdin)
        sys.stdin.readline()
