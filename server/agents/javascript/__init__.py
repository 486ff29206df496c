"""What the agents with JavaScript plugins share.

Such an agent has no hook commands, so our plugin runs the hook for it, through `hook.js`. Each
daemon copies that module and the agent's own into the state folder, and writes an entry module
that gives them this machine's paths. The agent loads an importer, which only leads to that entry,
and so never ages.
"""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from protocol.hook import HookEvent
from server.agents.integration import Variables
from server.agents.transcripts import text_of
from server.install.wiring import (
    LINKS,
    SIGNATURE,
    OwnFile,
    Wiring,
    hook_arguments,
    hook_file,
    hook_words,
)
from server.system import paths

_COPIES = "plugins"
_ENTRY = """\
// code-preview's plugin, with this machine's paths. Each daemon writes this file anew.
import {{ start }} from "./{copies}/{agent}/plugin.js";

const WIRING = {wiring};

export const CodePreview = (context) => start(context, WIRING);
"""
_IMPORTER = """\
// Loads code-preview's plugin, and does nothing where code-preview is not installed.
// `code-preview uninstall {agent}` removes this file.
import {{ existsSync }} from "node:fs";
import {{ homedir }} from "node:os";
import {{ resolve }} from "node:path";

async function start(context) {{
  const file = resolve(homedir(), {file});
  return existsSync(file) ? (await import(file)).CodePreview(context) : undefined;
}}

{exports}
"""


@cache
def _modules(agent: str) -> dict[Path, bytes]:
    """Read the modules once, since the package may move while a daemon runs."""
    root = Path(__file__).parents[1]
    files = [*root.glob("javascript/*.js"), *root.glob(f"{agent}/*.js")]
    return {file.relative_to(root): file.read_bytes() for file in files}


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """An agent's plugin. Its folder has a `plugin.js` that exports `start(context, wiring)`."""

    agent: str
    events: Sequence[str]
    # More for the `wiring` that `start` gets.
    settings: Mapping[str, object]
    # Gives the end of an importer, which hands its `start` to the agent. It takes "user",
    # "project" or "launch", since an agent may load one importer of each kind at once.
    exports: Callable[[str], str]

    @property
    def launch_importer(self) -> Path:
        """The importer that `run` adds. It is alone in its folder, whose name has SIGNATURE."""
        return paths.state_folder() / f"{SIGNATURE}.{self.agent}-launch" / "index.js"

    @property
    def _entry(self) -> Path:
        return paths.state_folder() / f"{SIGNATURE}.{self.agent}.js"

    def refresh(self) -> None:
        """Write what importers lead to. An agent may reload any file that is written anew."""
        copies = paths.state_folder() / _COPIES
        commands = {
            event: hook_words() + hook_arguments(self.agent, event) for event in self.events
        }
        wiring = {"agent": self.agent, "script": str(hook_file()), "commands": commands}
        text = json.dumps({**wiring, **self.settings}, indent=2)
        files = {
            copies / "package.json": b'{"type": "module"}\n',
            **{copies / name: module for name, module in _modules(self.agent).items()},
            self._entry: _ENTRY.format(copies=_COPIES, agent=self.agent, wiring=text).encode(),
            self.launch_importer: self._importer(self._entry, self.exports("launch")).encode(),
        }
        for file, content in files.items():
            if not (file.exists() and file.read_bytes() == content):
                paths.write_private(file, content)

    def wiring(self, file: Path, steps: Sequence[str], *, in_project: bool) -> Wiring:
        """Describe an importer at `file`. A project's may be committed, so it names a link."""
        if not in_project:
            text = self._importer(self._entry, self.exports("user"))
            return Wiring([OwnFile(file, text, self.events)], steps)
        link = f"{LINKS}/{SIGNATURE}.{self.agent}-link.js"
        linked = OwnFile(file, self._importer(link, self.exports("project")), self.events)
        direct = self._importer(self._entry, "export const CodePreview = start;")
        return Wiring([linked], steps, shared=[OwnFile(Path.home() / link, direct)])

    def _importer(self, file: Path | str, exports: str) -> str:
        return _IMPORTER.format(agent=self.agent, file=json.dumps(str(file)), exports=exports)


def agent_pid(variables: Variables) -> int | None:
    """Return the agent's process, which `hook.js` names if the plugin runs in another."""
    pid = variables.get("CODE_PREVIEW_AGENT_PID", "")
    return int(pid) if pid.isdecimal() else None


def resolved(name: str, variables: Variables) -> str:
    """Return a tool's path as these agents read it: `~` is the home, and `..` follows no link."""
    if name.startswith("~/") and (home := variables.get("HOME")):
        name = home + name[1:]
    return os.path.normpath(name)


def model_text(event: HookEvent) -> str:
    """Return what the model said before an edit. A plugin hears that, and sends it along."""
    return text_of(event.payload.get("modelText"), "text")
