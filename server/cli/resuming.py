"""Finds the stored session that `session resume` means, and prepares this process to start it."""

import os
import shlex
from pathlib import Path

from protocol.errors import CallError
from server.cli.output import warn
from server.sessions.store import Store, Stored
from server.sessions.stored_command import MISSING


def choose(name: str | None, listed: list[dict[str, object]]) -> Stored:
    """Without a name, take the only resumable session, or else the only one of this folder."""
    store = Store().load()
    states = {each["name"]: each["state"] for each in listed}
    if name is not None:
        if states.get(name, "exited") not in ("exited", "resumable"):
            raise CallError(f"{name} is running. `code-preview session attach {name}` shows it")
        return store.get(name)
    found = [each for each in store.by_name.values() if states.get(each.name) == "resumable"]
    here = [each for each in found if each.folder == str(Path.cwd())]
    if len(found) == 1 or len(here) == 1:
        return (here or found)[0]
    names = ", ".join(each.name for each in found)
    raise CallError(f"Name one of: {names}" if found else "No session is resumable")


def prepare(stored: Stored) -> list[str]:
    """Go to its folder, and point its agent to the home that it had. Return its command."""
    if MISSING in stored.command:
        raise CallError(
            f"A part of the command of {stored.name} could be a secret, and was not stored. "
            f"Start it anew: {shlex.join(stored.command)}"
        )
    try:
        os.chdir(stored.folder)
    except OSError as error:
        raise CallError(f"Cannot resume in {stored.folder}: {error.strerror}") from None
    os.environ["PWD"] = stored.folder
    for variable, home in stored.homes.items():
        if home is None:
            os.environ.pop(variable, None)
        else:
            os.environ[variable] = home
    if stored.left_out:
        warn(
            f"{stored.name} resumes without {', '.join(stored.left_out)}: "
            "what may be a secret or a prompt is not stored."
        )
    return stored.command
