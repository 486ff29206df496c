"""Takes a hook's connection: reads its payload, has it translated, and sends the one answer."""

import asyncio
import hashlib
from collections.abc import Container, Coroutine, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil
import structlog

from protocol import json_text
from protocol.errors import CallError, LimitError, ParseError
from protocol.hook import HookEvent, HookHeader, HookReply
from protocol.limits import MESSAGE_BYTES
from server import hook
from server.endpoints.descent import AgentProcesses
from server.endpoints.shell_noise import ShellNoise
from server.endpoints.translator import Translator
from server.gate.actions import Action, Allow, Deny, NoOpinion, Propose, Verdict
from server.gate.call import HookCall
from server.gate.gatekeeper import Gatekeeper
from server.review.files import resolve
from server.review.preview import Caller
from server.system import processes
from server.turns.store.checkouts import config_variables

log = structlog.get_logger()

_SHELLS = {"sh", "bash", "dash", "zsh", "ash", "fish", "pwsh", "powershell", "cmd"}
# A waiting hook is denied this long before its agent would give up on it.
_MARGIN_SECONDS = 10.0
_NO_OPINION = HookReply().encode()


def _agent_pid(header: HookHeader, holders: Container[int]) -> int | None:
    """The hook's nearest ancestor that is no shell."""
    try:
        process = psutil.Process(header.parent_pid)
        while process.name().removesuffix(".exe") in _SHELLS and (parent := process.parent()):
            # A session's program may be a shell itself.
            if parent.pid in holders:
                break
            process = parent
    except psutil.Error as error:
        log.info("cannot see a hook's agent", agent=header.agent, cause=str(error))
        return None
    return process.pid


def _folder(header: HookHeader, *names: str | None) -> Path:
    """The first of these folders that is given, or else the one that the hook ran in."""
    return resolve(next(filter(None, names), "."), Path(header.folder or "/"))


def _parse(payload: bytes) -> dict[str, Any]:
    if len(payload) > MESSAGE_BYTES:
        raise LimitError(f"The limit of {MESSAGE_BYTES >> 20} MiB a message is passed")
    # PowerShell puts a BOM before what it pipes.
    if not isinstance(fields := json_text.load(payload.removeprefix(b"\xef\xbb\xbf")), dict):
        raise ParseError("The payload is not a JSON object")
    return fields


class _Exchange:
    """One hook's event, from its payload to its reply."""

    def __init__(
        self,
        endpoint: "HookEndpoint",
        header: HookHeader,
        translator: Translator,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._endpoint = endpoint
        self._header = header
        self._translator = translator
        self._writer = writer
        self._event = HookEvent(header.event)
        # The payload may name a better folder, if it can be read.
        folder = _folder(header, translator.project(header.variables))
        pid = translator.agent_pid(header.variables) or _agent_pid(
            header, endpoint.agents.holders()
        )
        self._caller = Caller(translator.title, pid, folder, header.editor, processes.leader(pid))
        self._caller.git_environment = config_variables(header.variables)
        endpoint.agents.add(pid)
        self._action: Action | None = None
        self._call: HookCall | None = None
        seconds = header.timeout or translator.waiting_events.get(header.event, 0)
        self._margin = min(_MARGIN_SECONDS, seconds / 4)
        self._deadline = asyncio.get_running_loop().time() + seconds - self._margin

    def _reply(self, verdict: Verdict) -> bytes:
        return self._translator.reply(self._event, verdict).encode()

    def _announce_wait(self, if_lost: Verdict) -> None:
        log.info("hook waits", agent=self._header.agent, hook=self._header.event)
        left = self._deadline + self._margin / 2 - asyncio.get_running_loop().time()
        self._writer.write(b"wait %.2f %s\n" % (max(left, 0.1), self._reply(if_lost)))

    async def answer(self, payload: bytes) -> bytes:
        """Return the reply. A failure denies an edit that would be reviewed, and nothing else."""
        header = self._header
        try:
            verdict = await self._verdict(payload)
            if isinstance(verdict, Allow):
                # It may compute a patch for a large file.
                return await asyncio.to_thread(self._reply, verdict)
            return self._reply(verdict)
        except CallError as error:
            log.warning("a hook failed", agent=header.agent, hook=header.event, cause=str(error))
            # What is not JSON names no tool, and passes as an unknown tool does.
            if isinstance(error, ParseError):
                return _NO_OPINION
            cause = f"code-preview cannot show this edit: {error}"
        except Exception as error:
            log.exception("a hook failed", agent=header.agent, hook=header.event)
            cause = f"code-preview failed ({type(error).__name__}), so this was not reviewed."
        denies = self._is_edit(payload) and self._endpoint.gatekeeper.guards(self._caller)
        return self._reply(Deny(cause)) if denies else _NO_OPINION

    def end(self, *, delivered: bool) -> None:
        if self._call:
            self._call.answered(delivered)
        # The call refers back to this, and an idle daemon would never collect the two.
        self._call = None

    def _is_edit(self, payload: bytes) -> bool:
        if self._action:
            return isinstance(self._action, Propose)
        waits = self._header.event in self._translator.waiting_events
        return waits and hook.names_any(payload, self._translator.edit_tools)

    async def _verdict(self, payload: bytes) -> Verdict:
        header = self._header
        self._event = HookEvent(header.event, _parse(payload), header.variables)
        self._action = action = self._translator.action(self._event)
        if action is None:
            return NoOpinion()
        project = self._translator.project(header.variables)
        self._caller.folder = _folder(header, action.project, project, action.folder)
        if action.from_shared_server:
            self._caller.editor = None
        if self._translator.answers_through_shell:
            action = await self._endpoint.shells.fit(action, header)
        gatekeeper = self._endpoint.gatekeeper
        self._call = HookCall(
            gatekeeper.conversations.of_hook(header.agent, action, self._caller),
            self._caller,
            _folder(header, action.folder),
            self._deadline,
            hashlib.sha256(header.event.encode(errors="replace") + payload).digest(),
            self._announce_wait,
            self._reply,
        )
        return await gatekeeper.take(self._call, action)


@dataclass(frozen=True)
class HookEndpoint:
    """Serves the connections of every agent's hooks."""

    gatekeeper: Gatekeeper
    # By the agent's name, as its wiring gives it.
    translators: Mapping[str, Translator]
    agents: AgentProcesses
    shells: ShellNoise = field(default_factory=ShellNoise)

    async def serve(
        self, fields: list[bytes], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        header = HookHeader.parse(fields)
        try:
            payload = await reader.readexactly(min(header.payload_bytes, MESSAGE_BYTES + 1))
        except asyncio.IncompleteReadError:
            log.info("a hook left before its payload was whole", agent=header.agent)
            return
        if (translator := self.translators.get(header.agent)) is None:
            log.warning("a hook named an unknown agent", agent=header.agent)
            writer.write(b"answer %s\n" % _NO_OPINION)
            await reader.read(1)
            return
        exchange = _Exchange(self, header, translator, writer)
        delivered = False
        try:
            delivered = await _deliver(exchange.answer(payload), reader, writer)
        finally:
            exchange.end(delivered=delivered)


async def _deliver(
    answer: Coroutine[None, None, bytes], reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> bool:
    """Work out the answer and send it, unless the hook leaves. Return whether its agent got it."""
    async with asyncio.TaskGroup() as tasks:
        work = tasks.create_task(answer)
        # The end of the connection is the only sign that the agent has killed its hook.
        receipt = tasks.create_task(reader.read(1))
        await asyncio.wait([work, receipt], return_when=asyncio.FIRST_COMPLETED)
        if receipt.done():
            work.cancel()
            return False
        writer.write(b"answer %s\n" % work.result())
        return bool(await receipt)
