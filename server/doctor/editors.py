"""Checks the last link: that a Neovim would get this folder's previews, and answers."""

import asyncio
import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nvim_bridge import OLDEST_NEOVIM, addresses_in_environment, discovery
from nvim_bridge.attach import dotted
from nvim_bridge.connection import Connection, DisconnectedError
from protocol.errors import CallError
from server.agents.ide import Ide
from server.control import client
from server.system import paths
from server.system.finding import Finding

_ANSWER_SECONDS = 3
_DESCRIBE = "[getpid(), getcwd(), len(nvim_list_uis())]"
_WAKE = "Answer its prompt, or resume it if it is suspended."


@dataclass(frozen=True)
class _Neovim:
    address: str
    # None if it does not answer.
    pid: int | None = None
    version: tuple[int, ...] = ()
    folder: str = ""
    has_ui: bool = False

    def __str__(self) -> str:
        if self.pid is None:
            return f"The Neovim at {self.address}"
        return f"Neovim {dotted(self.version)} (pid {self.pid}) in {self.folder}"


def without_daemon() -> Iterator[Finding]:
    neovims = asyncio.run(_probe_all())
    for neovim in neovims:
        yield _unusable(neovim) or Finding("ok", "Neovim", f"{neovim} is running")
    if not neovims:
        yield Finding("broken", "Neovim", "None is running", _start_one())


def findings(folder: Path, ides: list[Ide]) -> Iterator[Finding]:
    """Find this folder's Neovim, and ask it a question through these endpoints."""
    located = client.call("locate", folder=str(folder), editor=os.environ.get("NVIM") or None)
    chosen = located.get("editor", {})
    status = client.call("status")
    attached = {editor["pid"] for editor in status["editors"]}
    problems = {each["address"]: each["problem"] for each in status["editor_problems"]}
    for neovim in asyncio.run(_probe_all()):
        problem = problems.pop(neovim.address, None)
        if neovim.address != chosen.get("address") and neovim.pid != chosen.get("pid", 0):
            yield _unusable(neovim) or _passed_over(neovim, neovim.pid in attached, problem)
    for address, problem in problems.items():
        yield Finding("note", "Neovim", f"{address}: {problem}")
    if not chosen and status.get("pages"):
        yield Finding("note", "Neovim", f"None would get previews from {folder}; a web page does")
        return
    if not chosen:
        yield Finding("broken", "Neovim", f"None would get previews from {folder}", _start_one())
        return
    name = f"Neovim {chosen['version']} (pid {chosen['pid']}) in {chosen['folder']}"
    if cause := next(filter(None, (ide.ask_editor(folder, status) for ide in ides)), None):
        yield Finding("broken", "Neovim", f"{name} does not answer. {cause}", _WAKE)
    else:
        yield Finding("ok", "Neovim", f"{name} gets this folder's previews")


def _start_one() -> str:
    if shutil.which("nvim"):
        return "Start `nvim` in this folder. It needs no plugin."
    return f"Install Neovim {dotted(OLDEST_NEOVIM)} or later, and start it in this folder."


def _unusable(neovim: _Neovim) -> Finding | None:
    if neovim.pid is None:
        return Finding("note", "Neovim", f"{neovim} does not answer", _WAKE)
    if neovim.version < OLDEST_NEOVIM:
        remedy = f"Upgrade to {dotted(OLDEST_NEOVIM)} or later."
        return Finding("note", "Neovim", f"{neovim} is too old", remedy)
    if not neovim.has_ui:
        remedy = "If it is suspended, resume it. A headless one is no reviewer."
        return Finding("note", "Neovim", f"{neovim} has no UI", remedy)
    return None


def _passed_over(neovim: _Neovim, attached: bool, problem: str | None) -> Finding:
    if attached:
        text = f"{neovim} is unrelated to this folder, or another is nearer"
        return Finding("note", "Neovim", text, "To review there, :cd to this folder.")
    text = f"{neovim} is not attached: {problem or 'the daemon does not look where its socket is'}"
    return Finding("note", "Neovim", text, f"Try `code-preview serve --nvim {neovim.address}`.")


async def _probe_all() -> list[_Neovim]:
    """Find every Neovim and ask it directly. The daemon lists only those that it attached to."""
    addresses = [*discovery.scan(paths.state_folder() / "editors"), *addresses_in_environment()]
    found = await asyncio.gather(*map(_probe, dict.fromkeys(addresses)))
    # One Neovim may have several addresses.
    return list({neovim.pid or neovim.address: neovim for neovim in found if neovim}.values())


async def _probe(address: str) -> _Neovim | None:
    try:
        async with asyncio.timeout(_ANSWER_SECONDS), Connection.open(address) as connection:
            pid, folder, uis = await connection.request("nvim_eval", _DESCRIBE)
            return _Neovim(address, pid, connection.version, folder, uis > 0)
    except DisconnectedError:
        # A killed Neovim leaves its socket behind.
        return None
    except (TimeoutError, CallError):
        return _Neovim(address)
