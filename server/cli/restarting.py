"""`restart`, and what any command does when it meets a daemon of another version, or none.

A restart is not a stop. Holders run on, gates stay shut, and hooks wait for the new daemon, since
the command holds a lock that they look at.
"""

import argparse
import os
import signal
import time
from typing import Any

from protocol import holder
from protocol.errors import CallError
from server.cli.lifecycle import START_SECONDS, join_fields, running_sessions
from server.cli.output import AddCommand, say, warn
from server.control import client, lock, record
from server.version import VERSION

_Status = dict[str, Any]
# A daemon from before holders says nothing of how its agents reconnect.
_UNKNOWN_REMEDY = "/ide"


def add_commands(add: AddCommand) -> None:
    restart = add("restart", help="replace the daemon, and keep the sessions")
    restart.set_defaults(handler=_restart, minds_version=False)


def _running() -> tuple[record.Record, _Status] | None:
    try:
        status = client.call("status")
    except client.NotRunningError:
        return None
    found = record.read()
    return (found, status) if found else None


def _waiting(status: _Status) -> list[str]:
    """The ids of the previews and requests that a restart denies."""
    return [each["id"] for each in [*status["previews"], *status.get("requests", [])]]


def _restart(_arguments: argparse.Namespace) -> None:
    from server.cli import detached

    with lock.restarting():
        if (running := _running()) is None:
            status = detached.join(join_fields(["."]))
            say(f"No daemon was running. Started {VERSION} (pid {status['pid']}).")
            advice = _problems(status)
        else:
            found, old = running
            if not found.holder_link and (names := running_sessions(old)):
                raise CallError(
                    f"The daemon is version {old['version']}, whose sessions end with it: {names}. "
                    "When you are done with them, run `code-preview stop`"
                )
            status, advice = _replace(found, old)
            say(f"Restarted the daemon: version {VERSION}, pid {status['pid']}.")
    if names := running_sessions(status):
        say(f"These sessions run on: {names}.")
    for line in advice:
        say(line, "yellow")


def _replace(found: record.Record, old: _Status) -> tuple[_Status, list[str]]:
    """Return the new daemon's status, and what the person has to know or do."""
    from filelock import Timeout

    # An install that cannot be loaded fails here, while the old daemon still runs.
    import server.daemon  # noqa: F401
    from server.cli import detached

    began = time.monotonic()
    if found.holder_link:
        client.call("leave")
    else:
        # It knows only `stop`, which would open the gates. After a crash they stay shut.
        client.require_person()
        os.kill(old["pid"], signal.SIGKILL)
    try:
        with lock.create().acquire(timeout=START_SECONDS):
            pass
    except Timeout:
        raise CallError(f"The daemon (pid {old['pid']}) does not end") from None
    # The first release does not store its workspaces for the next daemon.
    unstored = [] if found.holder_link else [*filter(os.path.isdir, old["workspaces"])]
    status = detached.join(join_fields(unstored))
    if status["version"] != VERSION:
        raise CallError(f"A daemon of version {status['version']} started first. Try again")
    seconds = time.monotonic() - began if status["port"] == old["port"] else float("inf")
    advice = [
        f"Reconnect {each['name']} in {each.get('folder', 'its terminal')} by hand: "
        f"type `{each.get('reconnect', _UNKNOWN_REMEDY)}` there."
        for each in old["agents"]
        if each.get("retry_seconds", 0) < seconds
    ]
    if waiting := _waiting(old):
        advice.append(f"Closed with no decision, and not accepted: {', '.join(waiting)}.")
    return status, advice + _problems(status)


def _problems(status: _Status) -> list[str]:
    return [f"{each['problem']}." for each in status["sessions"] if "problem" in each]


def _obstacle(found: record.Record, status: _Status) -> str | None:
    """Say what a restart would lose, and what to do. Return None if it would lose nothing."""
    if found.holder_link != holder.VERSION and (names := running_sessions(status)):
        return f"A restart would cut off its sessions. When you are done with {names}"
    if waiting := _waiting(status):
        return f"Once you have decided {', '.join(waiting)}"
    if not found.holder_link and status.get("gate") == "always":
        return "When you can switch the gate again"
    if status.get("rests"):
        return "Once the turn whose rest you accepted is over"
    if names := ", ".join(
        each["name"] for each in status["agents"] if not each.get("retry_seconds")
    ):
        return f"When you are ready to reconnect {names} by hand"
    return None


def mind_version() -> None:
    """Replace a daemon of another version if nothing is lost by that. Otherwise say what to do."""
    if (found := record.read()) is None or not found.address or found.program == VERSION:
        return
    # The record may be a dead daemon's. This may then be the `serve` for which a restart waits.
    if _running() is None:
        return
    with lock.restarting():
        if (running := _running()) is None or running[0].program == VERSION:
            return
        found, old = running
        differs = f"The daemon is version {old['version']}, and this command is {VERSION}"
        if obstacle := _obstacle(found, old):
            warn(f"{differs}. {obstacle}, run `code-preview restart`.")
            return
        try:
            _, advice = _replace(found, old)
        except client.RefusedError:
            warn(f"{differs}. Ask the user to run `code-preview restart`.")
            return
    for line in [f"Restarted the daemon, which was version {old['version']}.", *advice]:
        warn(line)
