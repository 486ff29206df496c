"""Finds out whether the user's shell prints something whenever it starts.

Some agents run a hook as `SHELL -c COMMAND`, and discard its answer unless the output is JSON and
nothing else. One line from .zshenv or $BASH_ENV is then enough to lose the answer.
"""

import asyncio
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import structlog

from protocol.hook import HookHeader
from server.gate.actions import Action, AskPerson, Propose, ToolEnd

log = structlog.get_logger()

_SECONDS = 5.0


def _shell() -> str:
    """Such an agent takes the account's login shell and not $SHELL, or bash in place of fish."""
    import pwd

    shell = pwd.getpwuid(os.getuid()).pw_shell
    return shell if Path(shell).name in ("bash", "zsh", "sh") else "bash"


def _prints(header: HookHeader) -> bool:
    """Start the shell as the agent does. One that cannot be tried counts as printing."""
    try:
        done = subprocess.run(
            [_shell(), "-c", ":"],
            env=header.variables,
            cwd=header.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            start_new_session=True,
            check=False,
        )
    except (OSError, KeyError, ValueError, subprocess.TimeoutExpired) as error:
        log.info("cannot try the login shell", cause=type(error).__name__)
        return True
    return bool(done.stdout.strip())


class ShellNoise:
    """Keeps the gate from giving an answer that the user's shell would spoil."""

    def __init__(self) -> None:
        # What the latest edit found. A tool's end is too frequent to start a shell for.
        self._prints = False

    async def fit(self, action: Action, header: HookHeader) -> Action:
        """If the shell prints, say that the action's answer can carry no text and no note.

        The gate then sends a correction as a refusal, which survives, and lets its repeat through.
        An approval would be lost, so a request is left to the agent's own prompt.
        """
        if isinstance(action, Propose) and sys.platform != "win32":
            self._prints = await asyncio.to_thread(_prints, header)
            if not self._prints:
                return action
            own_prompt = action.own_prompt and replace(action.own_prompt, is_answerable=False)
            return replace(action, takes_input=False, takes_note=False, own_prompt=own_prompt)
        if isinstance(action, AskPerson) and action.is_answerable and sys.platform != "win32":
            return replace(action, is_answerable=not await asyncio.to_thread(_prints, header))
        if isinstance(action, ToolEnd) and self._prints:
            return replace(action, takes_note=False)
        return action
