"""The scripted agent. It knows the daemon only through the lockfile and the WebSocket."""

import difflib
from pathlib import Path

from protocol.tools import FILE_SAVED
from server.agents.claude.ide.client import IdeClient
from server.demo.sample import Proposal

NAME = "Demo agent"


async def propose(daemon: IdeClient, project: Path, proposal: Proposal) -> str | None:
    """Wait for the decision and act on it. Return the accepted text."""
    path = project / proposal.name
    word, text = await daemon.tool(
        "openDiff",
        old_file_path=str(path),
        new_file_path=str(path),
        new_file_contents=proposal.text,
        tab_name=proposal.name,
    )
    await daemon.tool("close_tab", tab_name=proposal.name)
    if word != FILE_SAVED:
        return None
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(text.encode())
    return text


def report(proposal: Proposal, accepted: str | None) -> list[str]:
    """The lines that tell the user what the agent got."""
    if accepted is None:
        return [f"{proposal.name}: rejected (DIFF_REJECTED). The agent wrote nothing."]
    if accepted == proposal.text:
        return [f"{proposal.name}: accepted (FILE_SAVED). The agent wrote it as proposed."]
    changes = difflib.ndiff(proposal.text.splitlines(), accepted.splitlines())
    return [
        f"{proposal.name}: accepted (FILE_SAVED). The agent wrote it with the correction:",
        *(f"    {line}" for line in changes if line[0] in "+-"),
    ]
