"""Starts the daemon in the background, for commands that need one."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from protocol.errors import CallError
from server import agents
from server.cli.lifecycle import START_SECONDS
from server.control import client
from server.system import paths

# A go-between that exits at once. Otherwise the daemon would be the child of the agent that this
# process becomes, which never reaps it and may end its children when it exits.
_GO_BETWEEN = "import subprocess, sys; subprocess.Popen(sys.argv[1:], start_new_session=True)"


def join(fields: dict[str, Any]) -> Any:
    """Join the daemon, starting it if need be, and return its status."""
    return _try_join(fields) or _start_and_join(fields)


def _try_join(fields: dict[str, Any]) -> Any:
    try:
        return client.call("join", **fields)
    except client.NotRunningError:
        return None


def _start_and_join(fields: dict[str, Any]) -> Any:
    errors = paths.state_folder() / "daemon.stderr"
    errors.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    deadline = time.monotonic() + START_SECONDS
    with _spawn(fields["workspaces"], errors) as starter:
        while time.monotonic() < deadline:
            # It also exits, in good order, when another daemon started at the same moment.
            exited = _has_exited(starter)
            if status := _try_join(fields):
                return status
            if exited:
                lines = errors.read_text(errors="replace").splitlines() or [f"see {errors}"]
                cause = lines[-1].removeprefix(f"{paths.NAME}: ")
                raise CallError(f"The daemon did not start: {cause}")
    raise CallError(f"The daemon did not answer in {START_SECONDS} seconds; see {paths.log_file()}")


def _spawn(workspaces: list[str], errors: Path) -> subprocess.Popen[bytes]:
    serve = [sys.executable, "-I", "-m", "server", "serve", "--quiet"]
    serve += [f"--workspace={folder}" for folder in workspaces] or ["--no-workspace"]
    with errors.open("wb") as stderr:
        return subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _GO_BETWEEN, *serve],
            cwd=errors.anchor,
            env=os.environ | agents.absolute_folders(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )


def _has_exited(starter: subprocess.Popen[bytes]) -> bool:
    """The daemon is not our child, but it holds the other end of this pipe while it lives."""
    try:
        starter.communicate(timeout=0.02)
    except subprocess.TimeoutExpired:
        return False
    return True
