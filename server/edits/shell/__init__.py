"""Says which files a shell command would touch. The command is parsed, and never run.

1. tree-sitter parses the text (`source`), and `bash` or `powershell` walks it in running order.
2. Each word is expanded as far as that needs nothing to be run (`bash_words`, `powershell_words`),
   with the folder and variables of its shell (`scope`). A word that cannot be known is None.
3. `commands` finds the program, and `programs` or `cmdlets` says what it does to its files.
4. `effects` collects that, so a later command sees what an earlier one made.

The result is a good guess, for indicators and for telling agents' work apart. It decides nothing.
"""

from pathlib import Path

import structlog

from server.edits.shell import bash
from server.edits.shell import powershell as pwsh
from server.edits.shell.effects import Effects, OverBudgetError
from server.edits.shell.scope import Scope, Script, Walk

log = structlog.get_logger()


def effects_of(command: str, folder: Path, *, powershell: bool) -> Effects:
    """Return which files the command would touch, and whether it leaves a program running.

    Every branch counts as taken. Past a limit, the result is what was found until then.
    """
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
    return effects
