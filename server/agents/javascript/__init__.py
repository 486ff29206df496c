"""What the agents with JavaScript plugins share.

Such an agent has no hook commands, so our plugin runs the hook for it, through `hook.js`. Each
daemon copies that module and the agent's own into the state folder, and writes an entry module
that gives them this machine's paths. Installed wiring only imports the entry, and so never ages.
"""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from server.install.wiring import SIGNATURE, hook_arguments, hook_file, hook_words
from server.system import paths

_COPIES = "plugins"
_ENTRY = """\
// code-preview's plugin, with this machine's paths. Each daemon writes this file anew.
import {{ start }} from "./{copies}/{agent}/plugin.js";

const WIRING = {wiring};

export const {export} = (context) => start(context, WIRING);
"""


def entry_file(agent: str) -> Path:
    """Return the entry module's place. Its name has SIGNATURE, so what names it is ours."""
    return paths.state_folder() / f"{SIGNATURE}.{agent}.js"


@cache
def _modules(agent: str) -> dict[Path, bytes]:
    """Read the modules once, since the package may move while a daemon runs."""
    root = Path(__file__).parents[1]
    files = [*root.glob("javascript/*.js"), *root.glob(f"{agent}/*.js")]
    return {file.relative_to(root): file.read_bytes() for file in files}


def refresh(agent: str, export: str, events: Iterable[str], **more: object) -> None:
    """Write an agent's plugin, whose `plugin.js` exports `start(context, wiring)`.

    The entry module exports that under the name `export`. `more` is added to the wiring.
    """
    copies = paths.state_folder() / _COPIES
    paths.write_private(copies / "package.json", '{"type": "module"}\n')
    for name, text in _modules(agent).items():
        paths.write_private(copies / name, text)
    commands = {event: hook_words() + hook_arguments(agent, event) for event in events}
    wiring = {"agent": agent, "script": str(hook_file()), "commands": commands, **more}
    entry = _ENTRY.format(
        copies=_COPIES, agent=agent, wiring=json.dumps(wiring, indent=2), export=export
    )
    paths.write_private(entry_file(agent), entry)
