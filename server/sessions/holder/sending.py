"""Types a script's prompt into a session, and never into a question that Enter would answer."""

import asyncio
import re

from protocol.errors import SessionError
from server.sessions.holder.holder import Holder

# Agents take an Enter that comes with a paste for a part of it.
_ENTER_SECONDS = 0.25
_READ_SECONDS = 10
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


async def send(holder: Holder, text: str, *, enter: bool, force: bool) -> None:
    """Type the text as one paste, and then Enter. An error says how much was typed."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # An escape could end the paste early, and what follows would be keys.
    if found := _CONTROL.search(text):
        raise SessionError(f"The text has the control character {found[0]!a}; nothing was sent")
    async with holder.sending:
        _check_ready(holder, force=force, done="nothing was sent")
        keys = _keys(holder, text)
        most = holder.program.longest_line
        if most and any(len(line) > most for line in keys.splitlines()):
            raise SessionError(
                f"{holder.name} reads whole lines, which its terminal cuts at {most} bytes, "
                "so nothing was sent"
            )
        holder.type(keys)
        if enter:
            await _until_read(holder)
            _check_ready(holder, force=force, done="the text was typed, but not Enter")
            holder.submit()


def _keys(holder: Holder, text: str) -> bytes:
    # A question takes its answer as a key, and ignores a paste.
    if not text or (holder.state == "waiting" and len(text) == 1):
        return text.encode()
    if holder.grid.mode(2004):
        return f"\x1b[200~{text}\x1b[201~".encode()
    # Outside a paste, a program takes a line's end as a terminal sends it.
    return text.replace("\n", "\r").encode()


async def _until_read(holder: Holder) -> None:
    for _ in range(int(_READ_SECONDS / _ENTER_SECONDS)):
        was_read = not holder.program.has_unread_input
        await asyncio.sleep(_ENTER_SECONDS)
        if was_read:
            return
    raise SessionError(
        f"{holder.name} does not read its input, so the text was typed, but not Enter"
    )


def _check_ready(holder: Holder, *, force: bool, done: str) -> None:
    holder.catch_up()
    if holder.state == "exited":
        raise SessionError(f"{holder.name} has exited, so {done}")
    if holder.state == "waiting" and not force:
        raise SessionError(
            f"{holder.name} is waiting for an answer, which Enter could give, so {done}. "
            "Attach to see its question, or use --force"
        )
