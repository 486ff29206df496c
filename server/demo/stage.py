"""The demo's scratch folder and its processes. Nothing here outlives the demo."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Self, TypeVar

import psutil

from nvim_bridge import OLDEST_NEOVIM
from nvim_bridge.attach import dotted
from nvim_bridge.connection import Connection, DisconnectedError
from protocol.errors import CallError
from server.agents.claude.ide.client import IdeClient
from server.control import client
from server.demo import agent, sample
from server.system import processes

T = TypeVar("T")

PATIENCE_SECONDS = 30
_STOP_SECONDS = 5
# Sockets live in the scratch folder, and their paths are limited to about 100 bytes.
_LONGEST_FOLDER = 50
# Variables with these prefixes are left out: each would lead to the user's own files or Neovim.
_PERSONAL = ("XDG_", "NVIM", "CLAUDE_")
_NEEDED = f"The demo needs Neovim {dotted(OLDEST_NEOVIM)} or later"


async def until(condition: Callable[[], Awaitable[T | None]], what: str) -> T:
    try:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not (value := await condition()):  # noqa: ASYNC110
                await asyncio.sleep(0.02)
    except TimeoutError:
        raise CallError(f"Waited {PATIENCE_SECONDS} seconds for {what}") from None
    return value


class Stage:
    """A scratch home with the sample project, in which the daemon and Neovim are started."""

    def __init__(self, root: Path, stack: AsyncExitStack) -> None:
        root = root.resolve()
        self.project, self._home, self._runtime = root / "shop", root / "home", root / "run"
        self._errors = root / "errors"
        self._stack = stack
        for folder in (self.project, self._home, self._runtime):
            folder.mkdir(mode=0o700)
        for name, text in sample.FILES.items():
            (self.project / name).write_bytes(text.encode())
        self._environment = {
            **{name: value for name, value in os.environ.items() if not name.startswith(_PERSONAL)},
            "HOME": str(self._home),
            "XDG_RUNTIME_DIR": str(self._runtime),
            "TMPDIR": str(root),
        }

    @classmethod
    @asynccontextmanager
    async def set_up(cls) -> AsyncIterator[Self]:
        short = len(os.fsencode(tempfile.gettempdir())) <= _LONGEST_FOLDER
        with tempfile.TemporaryDirectory(prefix="cp-demo-", dir=None if short else "/tmp") as root:
            async with AsyncExitStack() as stack:
                yield cls(Path(root), stack)

    async def start_daemon(self) -> IdeClient:
        """Start the daemon, and return the scripted agent's connection to it."""
        self._daemon = self._start([sys.executable, "-I", "-m", "server", "serve", "--quiet"])
        lockfile = await self._appears(self._home, ".claude/ide/*.lock", self._daemon, "The daemon")
        connecting = IdeClient.open(lockfile, agent.NAME, self.project)
        return await self._stack.enter_async_context(connecting)

    async def control(self, method: str) -> Any:
        """Make one call on the daemon's control socket."""
        record = await self._appears(self._home, "**/daemon.json", self._daemon, "The daemon")
        return await asyncio.to_thread(client.call_at, record, method)

    async def start_neovim(self, *, on_terminal: bool) -> Connection:
        """Start Neovim with no plugin and no --listen. The daemon finds it like any other."""
        command = ["nvim", "--clean", *([] if on_terminal else ["--headless", "cart.py"])]
        self._neovim = self._start(command, on_terminal=on_terminal)
        socket = await self._appears(self._runtime, "nvim.*.0", self._neovim, "Neovim")
        # The socket appears a moment before it listens.
        return await until(lambda: self._connect(socket), "Neovim to listen")

    async def neovim_exited(self) -> None:
        while self._neovim.poll() is None:  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    async def _connect(self, socket: Path) -> Connection | None:
        try:
            return await self._stack.enter_async_context(Connection.open(str(socket)))
        except DisconnectedError:
            return None

    def check_neovim(self) -> None:
        if (program := shutil.which("nvim")) is None:
            raise CallError(f"{_NEEDED}, and there is no nvim on PATH")
        banner = subprocess.run(
            [program, "--version"], env=self._environment, capture_output=True, text=True
        )
        if (found := re.match(r"NVIM v(\d+)\.(\d+)\.(\d+)", banner.stdout)) is None:
            raise CallError(f"{_NEEDED}, and {program} names no version: {banner.stderr.strip()}")
        if (version := tuple(map(int, found.groups()))) < OLDEST_NEOVIM:
            raise CallError(f"{_NEEDED}, and {program} is {dotted(version)}")

    def _start(self, command: list[str], *, on_terminal: bool = False) -> subprocess.Popen[bytes]:
        with self._errors.open("ab") as errors:
            # Cut off from the terminal, it does not get Ctrl-C, and is ended in order from here.
            away = {"stdin": subprocess.DEVNULL, "stdout": errors, "stderr": errors}
            streams: dict[str, Any] = {} if on_terminal else {**away, "start_new_session": True}
            process = subprocess.Popen(command, cwd=self.project, env=self._environment, **streams)
        self._stack.callback(_end, process)
        return process

    async def _appears(
        self, folder: Path, pattern: str, process: subprocess.Popen[bytes], name: str
    ) -> Path:
        async def look() -> Path | None:
            if process.poll() is not None:
                said = self._errors.read_text(errors="replace").splitlines()[-1:]
                raise CallError(" ".join([f"{name} exited with {process.returncode}.", *said]))
            return next(folder.glob(pattern), None)  # noqa: ASYNC240

        return await until(look, f"{name} to start")


def _end(process: subprocess.Popen[bytes]) -> None:
    """End a process and its children. This blocks, so no cancellation can leave one behind."""
    if process.poll() is not None:
        return
    # On a terminal, Neovim is two processes.
    family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
    process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    while (
        alive := [each for each in family if processes.is_alive(each)]
    ) and time.monotonic() < deadline:
        time.sleep(0.01)
    for each in alive:
        each.kill()
    process.wait()
