"""Takes a hook's connection: reads its payload, has it translated, and sends the one answer."""

import asyncio
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil
import structlog

from protocol import json_text
from protocol.errors import CallError, LimitError, ParseError
from protocol.hook import HookEvent, HookHeader
from protocol.limits import MESSAGE_BYTES
from server import hook
from server.agents import INTEGRATIONS
from server.agents.integration import Integration
from server.gate.actions import Action, Allow, Deny, NoOpinion, Verdict
from server.gate.call import HookCall
from server.gate.gatekeeper import Gatekeeper
from server.gate.verdicts import LOST
from server.install import hook_copy
from server.review.files import resolve
from server.review.preview import Caller
from server.system import paths, processes

log = structlog.get_logger()

_SHELLS = {"sh", "bash", "dash", "zsh", "ash", "fish", "pwsh", "powershell", "cmd"}
_MARGIN_SECONDS = 10.0


def _encode(answer: dict[str, Any]) -> bytes:
    return json.dumps(answer).encode() if answer else b""


@contextmanager
def published(address: str | int, token: str) -> Iterator[None]:
    """Tell hooks where the daemon is, and how each agent is refused if it stops answering."""
    refusals = [
        f"{name} {event} {_encode(integration.reply(HookEvent(event), LOST).output).decode()}"
        for name, integration in INTEGRATIONS.items()
        for event in integration.waiting_events
    ]
    file = paths.state_folder() / hook.ADDRESS_FILE
    hook_copy.refresh()
    for integration in INTEGRATIONS.values():
        integration.refresh()
    paths.write_private(file, "\n".join([str(address), token, *refusals]))
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def _agent_pid(header: HookHeader) -> int | None:
    try:
        process = psutil.Process(header.parent_pid)
        while process.name().removesuffix(".exe") in _SHELLS and (parent := process.parent()):
            # A session's program may be a shell itself.
            if parent.pid == os.getpid():
                break
            process = parent
    except psutil.Error as error:
        log.info("cannot see a hook's agent", agent=header.agent, cause=str(error))
        return None
    return process.pid


def _folder(header: HookHeader, *names: str | None) -> Path:
    """The first that is known, and else the hook's own."""
    return resolve(next(filter(None, names), "."), Path(header.folder or "/"))


def _caller(header: HookHeader, integration: Integration, action: Action) -> Caller:
    project = _folder(header, action.project, integration.project(header.variables), action.folder)
    shared = action.from_shared_server
    pid = integration.agent_pid(header.variables) or _agent_pid(header)
    editor = None if shared else header.editor
    return Caller(integration.title, pid, project, editor, processes.leader(pid))


def _parse(payload: bytes) -> dict[str, Any]:
    if len(payload) > MESSAGE_BYTES:
        raise LimitError(f"The limit of {MESSAGE_BYTES >> 20} MiB a message is passed")
    # PowerShell puts a BOM before what it pipes.
    if not isinstance(fields := json_text.load(payload.removeprefix(b"\xef\xbb\xbf")), dict):
        raise ParseError("The payload is not a JSON object")
    return fields


class _Exchange:
    def __init__(
        self, header: HookHeader, integration: Integration, writer: asyncio.StreamWriter
    ) -> None:
        self._header, self._integration, self._writer = header, integration, writer
        self._holds = header.event in integration.waiting_events
        self._event = HookEvent(header.event)
        self._call: HookCall | None = None
        self._origin = Caller(
            folder=_folder(header, integration.project(header.variables)), editor=header.editor
        )
        seconds = header.timeout or integration.waiting_events.get(header.event, 0)
        self._margin = min(_MARGIN_SECONDS, seconds / 4)
        self._deadline = asyncio.get_running_loop().time() + seconds - self._margin

    def _text(self, verdict: Verdict) -> bytes:
        return _encode(self._integration.reply(self._event, verdict).output)

    def _hold(self, if_lost: Verdict) -> None:
        log.info("hook held", agent=self._header.agent, hook=self._header.event)
        left = self._deadline + self._margin / 2 - asyncio.get_running_loop().time()
        self._writer.write(b"hold %.2f %s\n" % (max(left, 0.1), self._text(if_lost)))

    def end(self, delivered: bool) -> None:
        if self._call:
            self._call.answered(delivered)

    async def answer(self, payload: bytes, gatekeeper: Gatekeeper) -> bytes:
        header = self._header
        try:
            verdict = await self._verdict(payload, gatekeeper)
            if isinstance(verdict, Allow):
                # It may compute a patch for a large file.
                return await asyncio.to_thread(self._text, verdict)
            return self._text(verdict)
        except CallError as error:
            log.warning("a hook failed", agent=header.agent, hook=header.event, cause=str(error))
            # What is not JSON names no tool, and passes as an unknown tool does.
            if isinstance(error, ParseError):
                return b""
            cause = f"code-preview cannot show this edit: {error}"
        except Exception as error:
            log.exception("a hook failed", agent=header.agent, hook=header.event)
            cause = f"code-preview failed ({type(error).__name__}), so this was not reviewed."
        refuses = self._holds and gatekeeper.guards(self._origin)
        return self._text(Deny(cause)) if refuses else b""

    async def _verdict(self, payload: bytes, gatekeeper: Gatekeeper) -> Verdict:
        header = self._header
        self._event = HookEvent(header.event, _parse(payload), header.variables)
        if (action := self._integration.action(self._event)) is None:
            return NoOpinion()
        self._origin = caller = _caller(header, self._integration, action)
        call = HookCall(
            gatekeeper.conversations.of_hook(header.agent, action, caller),
            caller,
            _folder(header, action.folder),
            self._deadline,
            hashlib.sha256(header.event.encode(errors="replace") + payload).digest(),
            self._hold,
            self._text,
        )
        self._call = call
        return await gatekeeper.take(call, action)


async def serve(
    gatekeeper: Gatekeeper,
    fields: list[bytes],
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    header = HookHeader.parse(fields)
    try:
        payload = await reader.readexactly(min(header.payload_bytes, MESSAGE_BYTES + 1))
    except asyncio.IncompleteReadError:
        log.info("a hook left before its payload was whole", agent=header.agent)
        return
    if (integration := INTEGRATIONS.get(header.agent)) is None:
        log.warning("a hook named an unknown agent", agent=header.agent)
        writer.write(b"answer \n")
        await writer.drain()
        return
    exchange = _Exchange(header, integration, writer)
    delivered = False
    try:
        async with asyncio.TaskGroup() as tasks:
            work = tasks.create_task(exchange.answer(payload, gatekeeper))
            # The end of the connection is the only sign that the agent has killed its hook.
            gone = tasks.create_task(reader.read(1))
            await asyncio.wait([work, gone], return_when=asyncio.FIRST_COMPLETED)
            work.cancel()
            gone.cancel()
        if not work.cancelled():
            writer.write(b"answer " + work.result() + b"\n")
            await writer.drain()
            delivered = True
    finally:
        exchange.end(delivered)
