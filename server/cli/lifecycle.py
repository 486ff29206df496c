"""`serve`, `status` and `stop`."""

import argparse
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from nvim_bridge import addresses_in_environment
from protocol.errors import CallError
from server.cli import requests
from server.cli.output import AddCommand, confirm, say
from server.control import client, lock, record
from server.system import paths

START_SECONDS = 20
_STOP_SECONDS = 10


def add_commands(add: AddCommand) -> None:
    serve = add("serve", help="run the daemon in the foreground")
    serve.add_argument(
        "--workspace",
        action="append",
        metavar="DIR",
        help="a folder to serve; may be repeated (default: the current folder)",
    )
    serve.add_argument("--nvim", metavar="ADDRESS", help="a Neovim that reviews these workspaces")
    serve.add_argument("--quiet", action="store_true", help="log to the file alone")
    # For a daemon that follows another, and takes up only that one's workspaces.
    serve.add_argument("--no-workspace", action="store_true", help=argparse.SUPPRESS)
    serve.set_defaults(handler=_serve)
    status = add("status", help="list pending previews, Neovims, agents and sessions")
    status.add_argument("--json", action="store_true", help="print JSON")
    status.set_defaults(handler=_status)
    stop = add("stop", help="stop the daemon and its sessions; nothing is accepted")
    stop.add_argument("--yes", action="store_true", help="end running sessions without asking")
    stop.set_defaults(handler=_stop, minds_version=False)


def join_fields(workspaces: list[str], paired_editor: str | None = None) -> dict[str, Any]:
    """What this process knows and the daemon may not: the parameters of `join`."""
    from server import agents

    for folder in workspaces:
        if not Path(folder).is_dir():
            raise CallError(f"The workspace {folder} is not a folder")
    if paired_editor and Path(paired_editor).exists():
        paired_editor = str(Path(paired_editor).absolute())
    return {
        "workspaces": [os.path.realpath(folder) for folder in workspaces],
        "editors": addresses_in_environment(),
        "paired_editors": [paired_editor] if paired_editor else [],
        "lockfile_folders": agents.lockfile_folders(),
    }


def revive() -> None:
    """Start a daemon if there are holders and it has crashed, since only it can reach them."""
    if not paths.holder_sockets():
        return
    try:
        with client.connect():
            return
    except client.NotRunningError:
        from server.cli import detached
        from server.sessions import sockets

        with lock.restarting():
            if sockets.any_holder_runs():
                detached.join(join_fields([]))


def _serve(arguments: argparse.Namespace) -> None:
    from filelock import Timeout

    workspaces = [] if arguments.no_workspace else arguments.workspace or ["."]
    fields = join_fields(workspaces, arguments.nvim)
    deadline = time.monotonic() + START_SECONDS
    # Whoever holds the lock may be starting or stopping, so try both ways in turn.
    while time.monotonic() < deadline:
        try:
            with lock.create().acquire(timeout=0.05):
                return _run_daemon(fields, console=not arguments.quiet)
        except Timeout:
            if _joined(fields):
                return None
    raise CallError(f"Another daemon holds the lock and does not answer; see {paths.log_file()}")


def _joined(fields: dict[str, Any]) -> bool:
    try:
        pid = client.call("join", **fields)["pid"]
    except client.NotRunningError:
        return False
    say(f"A daemon is already running (pid {pid}). Added {', '.join(fields['workspaces'])} to it.")
    return True


def _run_daemon(fields: dict[str, Any], *, console: bool) -> None:
    import asyncio

    from protocol.control import Join
    from protocol.jsonrpc import parse_params
    from server.daemon import Daemon
    from server.system import interpreter, logs

    logs.configure(paths.log_file(), console=console)
    interpreter.tune()
    asyncio.run(Daemon().run(parse_params(Join, fields, "serve")))


def _status(arguments: argparse.Namespace) -> None:
    status = client.call("status")
    if arguments.json:
        print(json.dumps(status, indent=2))
        return
    say(f"Daemon {status['version']}, pid {status['pid']}, port {status['port']}")
    sections = {
        "Previews": [
            f"{p['id']}  {p['status']:8}  {p['path']}  from {p.get('owner', p['agent'])}, "
            + (f"in Neovim {p['editor']}" if "editor" in p else "in no Neovim")
            for p in status["previews"]
        ],
        "Requests": list(map(requests.status_line, status.get("requests", []))),
        "Neovims": [
            f"pid {e['pid']}  {e['version']}  {e['folder']}{'' if e['has_ui'] else '  (no UI)'}"
            for e in status["editors"]
        ]
        + [f"{e['address']}: {e['problem']}" for e in status["editor_problems"]],
        "Agents": [f"{a['name']}  {a.get('folder', '')}" for a in status["agents"]],
        "Sessions": [f"{s['name']}  {s['state']}  {s['folder']}" for s in status["sessions"]]
        + [s["problem"] for s in status["sessions"] if "problem" in s],
        "Workspaces": status["workspaces"],
    }
    if status.get("rests"):
        sections["Let through"] = [
            f"{r['id']}  the rest of the turn of {r['owner']}" for r in status["rests"]
        ]
    if status.get("pages"):
        sections["Web pages"] = [f"{status['pages']} open"]
    for title, lines in sections.items():
        say(f"{title}:" if lines else f"{title}: none", "bold")
        for line in lines:
            say(f"  {line}")


def running_sessions(listed: dict[str, Any]) -> str:
    """Their names, from a status or a list of sessions."""
    return ", ".join(each["name"] for each in listed["sessions"] if each["state"] != "exited")


def _confirm_ending_sessions() -> None:
    if not (running := running_sessions(client.call("session/list"))):
        return
    if not sys.stdin.isatty():
        raise CallError(f"Stopping would end these sessions: {running}. Use --yes to do that")
    if not confirm(f"Stopping ends these sessions: {running}. Stop?"):
        raise CallError("The daemon goes on")


def _ask_to_stop(*, asks: bool) -> int | None:
    """Return the daemon's pid, or None if no daemon can be reached."""
    try:
        if asks:
            _confirm_ending_sessions()
        with client.connect() as daemon:
            daemon.call("stop")
    except client.NotRunningError:
        return None
    return daemon.pid


def _stop(arguments: argparse.Namespace) -> None:
    from filelock import Timeout

    revive()
    # A daemon that holds the lock may be starting, or putting its socket back, so ask again.
    for _ in range(_STOP_SECONDS * 10):
        pid = _ask_to_stop(asks=not arguments.yes)
        try:
            with lock.create().acquire(timeout=_STOP_SECONDS if pid else 0.1):
                # After a crash, this is what keeps hooks from bringing the daemon back.
                record.note_stop()
        except Timeout:
            if pid:
                break
        else:
            say(f"Stopped the daemon (pid {pid})." if pid else "The daemon is not running.")
            return
    raise CallError(f"A daemon still runs after {_STOP_SECONDS} seconds")
