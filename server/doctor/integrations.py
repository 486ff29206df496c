"""Checks each agent: whether it is on PATH, and whether what `install` wrote still works."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from server.agents import INTEGRATIONS
from server.agents.claude import launching
from server.config import ConfigError
from server.doctor.finding import Finding
from server.install import installing, receipts
from server.install.wiring import hook_file


def findings() -> Iterator[Finding]:
    programs = {name: shutil.which(name) for name in INTEGRATIONS}
    if not any(programs.values()):
        text = f"None is on PATH: {', '.join(programs)}"
        yield Finding("broken", "agents", text, "Install one, or add its folder to PATH.")
        return
    for name, program in programs.items():
        yield from _agent(name, program) if program else [Finding("ok", name, "Not on PATH")]


def _agent(name: str, program: str) -> Iterator[Finding]:
    if name == "claude" and (problem := launching.hooks_problem()):
        yield Finding("broken", name, problem)
    wired = [found for project in (Path.cwd(), None) if (found := _wiring(name, project))]
    lasting = "" if wired else f"; `code-preview install {name}` would add lasting wiring"
    yield Finding("ok", name, program + lasting)
    yield from wired


def _wiring(name: str, project: Path | None) -> Finding | None:
    wiring = INTEGRATIONS[name].wiring(project)
    try:
        files = installing.files_with_ours(wiring)
        programs = [Path(path) for file in files if (path := receipts.load(file).program)]
    except ConfigError as error:
        return Finding("broken", name, str(error), "Correct the file.")
    if not files:
        return None
    text = f"Wired for {'this project' if project else 'this user'} in {files[0]}"
    remedy = f"Run `code-preview install {name}{'' if project else ' --user'}` again."
    if gone := [path for path in (*programs, hook_file()) if not path.exists()]:
        return Finding("broken", name, f"{text}, but {gone[0]} is gone", remedy)
    if not installing.is_installed(wiring):
        return Finding("note", name, f"{text}, but not as this version would write it", remedy)
    return Finding("ok", name, text)
