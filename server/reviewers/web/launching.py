"""Starts and resumes sessions for the page.

It runs `session start` or `session resume`, so an agent is wired up as it is for a terminal or a
Neovim.
"""

import asyncio
import shlex
from pathlib import Path

from protocol.errors import SessionError
from protocol.web import FirstView, Launch, Launched, Resume
from server.reviewers import web
from server.reviewers.web import environment
from server.sessions.roster import Sessions
from server.system import paths


async def start(launch: Launch) -> Launched:
    try:
        words = shlex.split(launch.command)
    except ValueError as error:
        raise SessionError(f"The command cannot be read: {error}") from None
    if not words:
        raise SessionError("Name a command, such as claude")
    named = [f"--name={launch.name}"] if launch.name else []
    return await _run("start", launch, launch.folder, [*named, "--", *words])


async def resume(sessions: Sessions, wish: Resume) -> Launched:
    stored = [each.folder for each in sessions.resumable() if each.name == wish.name]
    folder = stored[0] if stored else sessions.get(wish.name).summary().folder
    return await _run("resume", wish, folder, ["--", wish.name])


async def _run(command: str, view: FirstView, where: str, words: list[str]) -> Launched:
    pipe = asyncio.subprocess.PIPE
    folder = Path(where).expanduser()  # noqa: ASYNC240
    options = ["--detach", f"--size={view.columns}x{view.rows}"]
    if view.colours:
        options.append(f"--colours={view.colours}")
    try:
        process = await asyncio.create_subprocess_exec(
            *(*paths.OWN_COMMAND, "session", command, *options, *words),
            cwd=folder,
            env=await environment.of_new_terminal(folder),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
        )
    except ValueError as error:
        raise SessionError(f"The command cannot be read: {error}") from None
    except OSError as error:
        raise SessionError(f"Cannot {command} in {where}: {error.strerror}") from None
    name, said = (each.decode(errors="replace") for each in await process.communicate())
    lines = [line.removeprefix(f"{paths.NAME}: ") for line in said.splitlines()]
    if process.returncode:
        raise SessionError(lines[-1] if lines else f"It exited with {process.returncode}")
    # The page need not be told that it is open.
    warnings = [line for line in lines if line != web.IS_OPEN]
    return Launched(name=name.strip(), warnings=warnings)
