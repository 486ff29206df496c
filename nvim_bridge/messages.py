"""Tells a Neovim that a program started as $EDITOR, for a message or a prompt, from any other.

Such a Neovim is no reviewer: its user is about to type `:wq`, and would accept a preview with it.
Nothing announces that use, and each program names its file differently. So a Neovim counts as one
when it was started on a single file, and two of these three things are observed:

1. The file is kept aside, in git's data or in the temporary folder.
2. The file was written just as Neovim started.
3. Neovim is part of another program's job, and the user did not give that program the file's name.

One alone is ordinary: `nvim .git/config`, `touch a && nvim a`, or a file manager's edit key.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import psutil
import structlog

log = structlog.get_logger()

_JUST_WRITTEN_SECONDS = 3.0


@dataclass(frozen=True)
class Start:
    """How a Neovim says that it was started."""

    pid: int
    files: list[str]
    # Whether its UI started it. The built-in UI does, so the user's command is the parent process.
    is_embedded: bool
    temporary_folder: str


def message_file(start: Start) -> str | None:
    """The file that a program is waiting to read back, if that is what Neovim was started for."""
    if len(start.files) != 1 or sys.platform == "win32":
        return None
    try:
        file = Path(start.files[0]).resolve(strict=True)
        server = psutil.Process(start.pid)
        command = (start.is_embedded and server.parent()) or server
        signs = [
            _is_kept_aside(file, Path(start.temporary_folder).resolve(), Path(command.cwd())),
            abs(file.stat().st_mtime - command.create_time()) <= _JUST_WRITTEN_SECONDS,
            _was_chosen_by_a_program(file, command),
        ]
    except (OSError, psutil.Error) as error:
        # The file is yet to be made, or the Neovim is on another machine.
        log.debug("cannot see how a Neovim was started", editor=start.pid, cause=str(error))
        return None
    return start.files[0] if sum(signs) >= 2 and file.is_file() else None


def _is_kept_aside(file: Path, temporary: Path, working_folder: Path) -> bool:
    if any((each / "HEAD").is_file() and (each / "objects").is_dir() for each in file.parents):
        return True
    # A whole project may lie in the temporary folder.
    return file.is_relative_to(temporary) and not file.is_relative_to(working_folder)


def _was_chosen_by_a_program(file: Path, command: psutil.Process) -> bool:
    """A shell or a terminal makes a command the leader of a process group; git and agents do not.

    Nor does a wrapper script, but that has the file's name among its own arguments.
    """
    leader = os.getpgid(command.pid)
    if leader == command.pid or not psutil.pid_exists(leader):
        return False
    return not any(file.name in word for word in psutil.Process(leader).cmdline())
