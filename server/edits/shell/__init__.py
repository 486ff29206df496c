"""Says which files a shell command would touch. The command is parsed, and never run."""

from pathlib import Path

import structlog

from protocol.editor import ChangeStatus
from server.edits.shell import bash
from server.edits.shell import powershell as pwsh
from server.edits.shell.effects import Effects, OverBudgetError
from server.edits.shell.scope import Scope, Script, Walk

log = structlog.get_logger()


def touched(command: str, folder: Path, *, powershell: bool) -> dict[Path, ChangeStatus]:
    """Every branch counts as taken. Past a limit, the result is what was found until then."""
    effects = Effects()
    # A stack of our own, since each && nests the tree one level deeper.
    walks: list[Walk] = [iter([Script(command, Scope(effects, folder), powershell)])]
    try:
        while walks:
            effects.check_time()
            step = next(walks[-1], None)
            if step is None:
                walks.pop()
            elif isinstance(step, Script):
                walks.append((pwsh if step.powershell else bash).walk(step.text, step.scope))
            else:
                walks.append(step)
    except OverBudgetError as error:
        log.info("shell_analysis_cut_short", cause=str(error))
    return effects.statuses
