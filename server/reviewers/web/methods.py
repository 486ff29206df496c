"""What a page can ask of the daemon."""

import asyncio
import os
import shlex
from pathlib import Path

from protocol import preview as previews
from protocol.base import Empty, Model
from protocol.control import PreviewId
from protocol.errors import SessionError
from protocol.web import Launch, Launched, Looking
from server.changesets import methods as turn_methods
from server.reviewers import decisions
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


@methods.add("preview/show", PreviewId)
async def _show(page: Page, params: PreviewId) -> Model:
    return page.services.registry.get(params.id).shown()


@methods.add("preview/accept", previews.Accept)
async def _accept(page: Page, said: previews.Accept) -> Model:
    await decisions.accept(
        page.services.registry,
        said.id,
        said.text,
        force=said.force,
        reviewer="the web page",
        comments=said.comments,
    )
    return Empty()


@methods.add("preview/reject", previews.Reject)
async def _reject(page: Page, said: previews.Reject) -> Model:
    decisions.reject(page.services.registry, said.id, said.reason, said.comments)
    return Empty()


@methods.add("session/launch", Launch)
async def _launch(_: Page, launch: Launch) -> Later:
    return Later(lambda: _start_session(launch))


async def _start_session(launch: Launch) -> Launched:
    """Through the command, which wires an agent up as it does for a terminal or a Neovim."""
    pipe, size = asyncio.subprocess.PIPE, f"--size={launch.columns}x{launch.rows}"
    try:
        if not (words := shlex.split(launch.command)):
            raise SessionError("Name a command, such as claude")
        process = await asyncio.create_subprocess_exec(
            *(*paths.OWN_COMMAND, "session", "start", "--detach", size, "--", *words),
            cwd=Path(launch.folder).expanduser(),  # noqa: ASYNC240
            # It is started from no Neovim, even if the daemon was.
            env={name: value for name, value in os.environ.items() if name != "NVIM"},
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
    # The page needs no word of its own address.
    warnings = [line for line in lines if "http://127.0.0.1:" not in line]
    return Launched(name=name.strip(), warnings=warnings)
