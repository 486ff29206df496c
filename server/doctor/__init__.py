"""The checks behind `doctor`, in the order in which an edit travels. They mend nothing.

1. `environment.py` checks config.toml and the proxy variables.
2. `integrations.py` checks each agent's wiring, and has its integration say what else is amiss.
3. The daemon must answer, and each IDE endpoint must let its agent in.
4. `editors.py` finds the Neovim that would get this folder's previews, and asks it a question.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from protocol.errors import CallError
from server import agents
from server.control import client
from server.doctor import editors, environment
from server.system import paths
from server.system.finding import RESTART, Finding
from server.version import VERSION


def findings() -> Iterator[Finding]:
    folder = Path.cwd()
    yield from environment.findings()
    try:
        status = client.call("status")
    except CallError as error:
        yield _no_daemon(error)
        yield from editors.without_daemon()
        return
    yield _daemon(status)
    if gate := status.get("gate"):
        text = f'gate = "{gate}" was set from Neovim, and outranks config.toml'
        yield Finding("note", "daemon", text, "`:CodePreview gate` switches it again.")
    working = []
    for ide in agents.IDES:
        yield from (found := list(ide.findings(folder, status)))
        working += [ide] if all(each.state != "broken" for each in found) else []
    yield from editors.findings(folder, working)


def _no_daemon(error: CallError) -> Finding:
    if isinstance(error, client.NotRunningError):
        remedy = "Start it with `code-preview run AGENT` or `code-preview start`, and check again."
        return Finding("broken", "daemon", "Not running", remedy)
    remedy = f"Resume it if it is suspended, or else end that process. See {paths.log_file()}."
    return Finding("broken", "daemon", str(error), remedy)


def _daemon(status: dict[str, Any]) -> Finding:
    text = f"Version {status['version']}, pid {status['pid']}, port {status['port']}"
    if status["version"] != VERSION:
        return Finding("note", "daemon", f"{text}; this command is version {VERSION}", RESTART)
    return Finding("ok", "daemon", text)
