"""The checks behind `doctor`, in the order in which an edit travels. They mend nothing."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from protocol.errors import CallError
from server import VERSION
from server.control import client
from server.doctor import agent, editors, endpoint
from server.system import paths
from server.system.finding import RESTART, Finding


def findings() -> Iterator[Finding]:
    folder = Path.cwd()
    yield from agent.findings()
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
    lockfile = yield from endpoint.findings(folder, status)
    yield from editors.findings(folder, lockfile)


def _no_daemon(error: CallError) -> Finding:
    if isinstance(error, client.NotRunningError):
        remedy = "Start it with `code-preview run claude` or `code-preview serve`, and check again."
        return Finding("broken", "daemon", "Not running", remedy)
    remedy = f"Resume it if it is suspended, or else end that process. See {paths.log_file()}."
    return Finding("broken", "daemon", str(error), remedy)


def _daemon(status: dict[str, Any]) -> Finding:
    text = f"Version {status['version']}, pid {status['pid']}, port {status['port']}"
    if status["version"] != VERSION:
        return Finding("note", "daemon", f"{text}; this command is version {VERSION}", RESTART)
    return Finding("ok", "daemon", text)
