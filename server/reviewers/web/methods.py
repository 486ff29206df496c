"""What a page can ask of the daemon."""

import asyncio
import shlex
from pathlib import Path

from protocol import preview as previews
from protocol.base import Empty, Model
from protocol.errors import SessionError
from protocol.web import Launch, Launched, Looking
from server.changesets import methods as turn_methods
from server.reviewers import web
from server.reviewers.web import environment
from server.reviewers.web.pages import Page
from server.sessions import methods as session_methods
from server.system import paths
from server.system.rpc import Later, Methods

methods = Methods[Page]()
session_methods.add_to(methods, lambda page: page.services.sessions)
turn_methods.add_to(methods, lambda page: page.services.turns)


@methods.add("ping", Empty)
async def _ping(_: Page, __: Empty) -> Model:
    return Empty()


@methods.add("looking", Looking)
async def _looking(page: Page, looking: Looking) -> Model:
    page.looks_at = looking.id
    return Empty()


@methods.add("preview/show", previews.Revision)
async def _show(page: Page, params: previews.Revision) -> Model:
    return await page.services.decisions.shown_against_disk(params.id, params.revision)


@methods.add("preview/accept", previews.Accept)
async def _accept(page: Page, accept: previews.Accept) -> Model:
    await page.services.decisions.accept(accept, "the web page")
    return previews.Decided(ending=page.services.reviewers.endings[accept.id])


@methods.add("preview/reject", previews.Reject)
async def _reject(page: Page, reject: previews.Reject) -> Model:
    page.services.decisions.reject(reject)
    return previews.Decided(ending=page.services.reviewers.endings[reject.id])


@methods.add("session/launch", Launch)
async def _launch(_: Page, launch: Launch) -> Later:
    return Later(lambda: _start_session(launch))


async def _start_session(launch: Launch) -> Launched:
    """Run `session start`, which wires an agent up as it does for a terminal or a Neovim."""
    pipe = asyncio.subprocess.PIPE
    folder = Path(launch.folder).expanduser()  # noqa: ASYNC240
    size = f"--size={launch.columns}x{launch.rows}"
    try:
        if not (words := shlex.split(launch.command)):
            raise SessionError("Name a command, such as claude")
        process = await asyncio.create_subprocess_exec(
            *(*paths.OWN_COMMAND, "session", "start", "--detach", size, "--", *words),
            cwd=folder,
            env=await environment.of_new_terminal(folder),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
        )
    except ValueError as error:
        raise SessionError(f"The command cannot be read: {error}") from None
    except OSError as error:
        raise SessionError(f"Cannot start in {launch.folder}: {error.strerror}") from None
    name, said = (each.decode(errors="replace") for each in await process.communicate())
    lines = [line.removeprefix(f"{paths.NAME}: ") for line in said.splitlines()]
    if process.returncode:
        raise SessionError(lines[-1] if lines else f"It exited with {process.returncode}")
    # The page need not be told that it is open.
    warnings = [line for line in lines if line != web.IS_OPEN]
    return Launched(name=name.strip(), warnings=warnings)
