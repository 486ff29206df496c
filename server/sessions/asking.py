"""Types a prompt, or the mention of a file, into the agent that a session holds.

Nothing may go into a dialog, where it would be lost and Enter would choose something:

1. Nothing is typed while the session is `waiting`, or its screen has a dialog's hints.
2. The text goes as one paste, which a dialog without a text field ignores.
3. Enter follows only once the screen shows that the paste has arrived.
"""

import asyncio
import re

from protocol.asking import Ask, MentionPlace, ToAgent, Typed
from protocol.errors import SessionError
from server.sessions import prompt_text
from server.sessions.roster import Sessions
from server.sessions.session import Session

# A dialog says in its last rows how it is closed or answered. "(esc to cancel, 3s)" is a spinner.
_HINT = re.compile(
    r"\besc (?:to )?(?:cancel|close|back|go back|exit)\b(?!, \d)"
    r"|\benter (?:to )?(?:select|confirm)\b",
    re.IGNORECASE,
)
_HINT_ROWS = 4
# Agents show a long paste as "[Pasted text #1 +9 lines]" or the like.
_FOLDED_PASTE = "Paste"
_END_CHARACTERS = 10
_ECHO_SECONDS = 5
_LOOK_SECONDS = 0.05


async def ask(sessions: Sessions, params: Ask) -> Typed:
    prompt = prompt_text.compose(params.text, params.excerpt)
    session = sessions.get(params.name)
    async with session.typing:
        await _paste(sessions, params, prompt.text)
        await session.call("send", text="", enter=True, force=False)
    left_out = f", without {prompt.left_out}" if prompt.left_out else ""
    return Typed(notice=f"sent to {session.name}{left_out}")


async def mention(sessions: Sessions, params: MentionPlace) -> Typed:
    session = sessions.get(params.name)
    agent = sessions.agents.get(params.agent or "")
    words = (agent.mention if agent else prompt_text.plain_mention)(params.path, params.span)
    async with session.typing:
        # The space ends the mention, so that the person's Enter picks no completion.
        await _paste(sessions, params, prompt_text.typable(words) + " ")
    return Typed(notice=f"added to the prompt of {session.name}")


async def _paste(sessions: Sessions, target: ToAgent, text: str) -> None:
    """Paste the text, and return once the program shows it."""
    session = sessions.get(target.name)
    if sessions.agent_of(session) != target.agent:
        raise SessionError(f"{session.name} no longer holds that agent, so nothing was sent")
    before = await session.call("tail", history=False)
    if session.state == "waiting":
        raise SessionError(f"{session.name} is waiting for an answer, so nothing was sent")
    agent = sessions.agents.get(target.agent or "")
    if _shows_dialog(before, agent.dialog_on_screen if agent else None):
        raise SessionError(f"{session.name} shows a dialog, so nothing was sent")
    await session.call("send", text=text, enter=False, force=False)
    try:
        async with asyncio.timeout(_ECHO_SECONDS):
            await _until_shown(session, text, before)
    except TimeoutError:
        raise SessionError(f"{session.name} did not show the text, so no Enter followed") from None


def _shows_dialog(screen: str, agents_own: str | None) -> bool:
    rows = [row for row in screen.split("\n") if _letters(row)]
    has_hint = any(_HINT.search(row) for row in rows[-_HINT_ROWS:])
    return has_hint or bool(agents_own and re.search(agents_own, screen, re.MULTILINE))


def _letters(text: str) -> str:
    """Drop what wrapping and a box's border add to a text."""
    return "".join(filter(str.isalnum, text))


async def _until_shown(session: Session, text: str, before: str) -> None:
    marks = (_letters(text)[-_END_CHARACTERS:], _FOLDED_PASTE)

    def signs(screen: str) -> list[tuple[int, int]]:
        """For each mark, how often it is on the screen and how near to the end."""
        letters = _letters(screen)
        return [(letters.count(mark), letters.rfind(mark) - len(letters)) for mark in marks]

    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        now = signs(await session.call("tail", history=False))
        for (count, place), (old_count, old_place) in zip(now, signs(before), strict=True):
            if count > old_count or (count and place > old_place):
                return
