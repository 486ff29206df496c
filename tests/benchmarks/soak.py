"""Many agents and two reviewers race against the real daemon. Every call is accounted for."""

import argparse
import asyncio
import itertools
import json
import random
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

import psutil
from websockets import ConnectionClosed
from websockets.asyncio.client import connect

from protocol.errors import UnknownPreviewError
from tests.benchmarks.ledger import FAULTS, Entry
from tests.support.agent import TOKEN_HEADER
from tests.support.raw_agent import diff_call
from tests.support.waiting import PATIENCE, until
from tests.support.world import World

# What an agent does after sending a call, by weight. The reviewers race with all of them.
MOVES = {"wait": 60, "close": 10, "replace": 12, "cancel": 5, "close all": 5, "leave": 2, "die": 2}
SAMPLES = 10
# Memory at the end, against memory after the first fifth, when the allocator's pools are full.
GROWTH = 1.05


class Link:
    """One connection of one agent."""

    def __init__(self, socket):
        self.socket, self.entries, self._others = socket, {}, {}
        self._ids = itertools.count()

    async def read(self):
        with suppress(ConnectionClosed):
            async for frame in self.socket:
                reply = json.loads(frame)
                if entry := self.entries.get(reply["id"]):
                    content = reply.get("result", {}).get("content", [])
                    entry.replies.append([item["text"] for item in content] or reply)
                    entry.answered.set()
                else:
                    self._others.pop(reply["id"]).set_result(reply["result"])

    async def send(self, **message):
        await self.socket.send(json.dumps({"jsonrpc": "2.0", **message}))

    async def request(self, method, /, **params):
        request_id = f"other {next(self._ids)}"
        reply = self._others[request_id] = asyncio.get_running_loop().create_future()
        await self.send(id=request_id, method=method, params=params)
        await asyncio.wait_for(reply, PATIENCE)

    async def withdraw(self, entry, move):
        entry.withdrawn = True
        if move == "close":
            await self.request("tools/call", name="close_tab", arguments={"tab_name": entry.tab})
        elif move == "close all":
            await self.request("tools/call", name="closeAllDiffTabs")
        else:
            await self.send(method="notifications/cancelled", params={"requestId": entry.number})

    async def settle(self, entries):
        # A call that is not answered in time shows as lost in the ledger.
        with suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE):
                for entry in entries:
                    await entry.answered.wait()


class Soak:
    def __init__(self, daemon, calls, seed):
        self.daemon, self.calls, self.random = daemon, calls, random.Random(seed)
        self.entries, self.memory, self.connections = [], [], 0
        self.process = psutil.Process(daemon.process.pid)
        self._existing = daemon.scratch.file("existing.txt", "old\n" * 100)

    async def run(self, agents):
        async with asyncio.TaskGroup() as tasks:
            working = [tasks.create_task(self._agent()) for _ in range(agents)]
            for _ in range(2):
                tasks.create_task(self._reviewer(lambda: all(task.done() for task in working)))

    async def _agent(self):
        address = f"ws://127.0.0.1:{self.daemon.port}"
        options = {"subprotocols": ["mcp"], "additional_headers": {TOKEN_HEADER: self.daemon.token}}
        while len(self.entries) < self.calls:
            self.connections += 1
            async with asyncio.TaskGroup() as tasks, connect(address, proxy=None, **options) as to:
                link = Link(to)
                tasks.create_task(link.read())
                await link.request("initialize", protocolVersion="2025-11-25")
                await self._work(link)

    async def _work(self, link):
        """Return when it is time to disconnect."""
        unsettled = []
        while len(self.entries) < self.calls:
            for replaced in unsettled:
                replaced.withdrawn = True
            entry = await self._propose(link, unsettled[0].tab if unsettled else None)
            unsettled.append(entry)
            (move,) = self.random.choices(list(MOVES), list(MOVES.values()))
            # Not to wait for anything: it varies who comes first.
            await asyncio.sleep(self.random.random() * 0.03)
            if move in ("leave", "die"):
                await link.settle(unsettled[:-1])
                entry.abandoned = True
                if move == "die":
                    link.socket.transport.abort()
                return
            if move not in ("wait", "replace"):
                await link.withdraw(entry, move)
            if move != "replace":
                await link.settle(unsettled)
                unsettled.clear()
        await link.settle(unsettled)
        # A second reply to the last call would come before this one's.
        await link.request("ping")

    async def _propose(self, link, tab):
        entry = Entry(len(self.entries), tab or self.random.choice("abc"))
        self.entries.append(entry)
        link.entries[entry.number] = entry
        if len(self.entries) % (self.calls // SAMPLES) == 0:
            self.memory.append(self.process.memory_info().rss)
        # The file's name tells a reviewer which call a preview belongs to.
        path = self._existing.with_name(str(entry.number))
        call = diff_call(entry.number, path, entry.text, entry.tab)
        if entry.number % 2:
            call["params"]["arguments"]["old_file_path"] = str(self._existing)
        await link.send(**call)
        return entry

    async def _reviewer(self, finished):
        record = json.loads((self.daemon.scratch.state / "daemon.json").read_text())
        reader, writer = await asyncio.open_unix_connection(record["address"], limit=2**22)

        async def call(method, **params):
            message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            writer.write(json.dumps(message).encode() + b"\n")
            return json.loads(await reader.readline())

        with closing(writer):
            await call("hello", token=record["token"])
            while not finished():
                previews = (await call("status"))["result"]["previews"]
                for preview in self.random.sample(previews, min(len(previews), 10)):
                    decision = self.random.choice(["accept", "reject"])
                    reply = await call(decision, id=preview["id"])
                    if "result" in reply:
                        self.entries[int(Path(preview["path"]).name)].decisions.append(decision)
                    else:
                        assert reply["error"]["code"] == UnknownPreviewError.code, reply


def soak(agents, calls, seed=0):
    """Run one, and check that the daemon is left with nothing."""
    with World() as world:
        daemon = world.daemon("--quiet")
        run = Soak(daemon, calls, seed)
        asyncio.run(run.run(agents))
        until(lambda: not daemon.status()["agents"], daemon.status)
        assert daemon.previews() == []
    return run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("agents", 50), ("calls", 100_000), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    if options.agents < 1 or options.calls < SAMPLES:
        parser.error(f"a soak needs at least one agent and {SAMPLES} calls")
    start = time.monotonic()
    run = soak(**vars(options))
    seconds = time.monotonic() - start

    verdicts = Counter(entry.verdict() for entry in run.entries)
    growth = run.memory[-1] / run.memory[SAMPLES // 5 - 1]
    print(f"{len(run.entries):,} calls from {options.agents} agents in {seconds:.0f} s,", end=" ")
    print(f"over {run.connections:,} connections")
    for verdict in ("accepted", "rejected", "withdrawn", "abandoned", *FAULTS):
        print(f"  {verdict:10}{verdicts[verdict]:8,}")
    print("The daemon's MiB after each tenth:", *(f"{rss / 2**20:.1f}" for rss in run.memory))
    print(f"At the end it is {growth:.3f} times that after a fifth; {GROWTH} is allowed")
    faulty = [entry for entry in run.entries if entry.verdict() in FAULTS]
    for entry in faulty[:10]:
        print(f"{entry.verdict()}: {entry}"[:300])
    return 1 if faulty or growth > GROWTH else 0


if __name__ == "__main__":
    raise SystemExit(main())
