"""Checks each agent: whether it is on PATH, would run our hooks, and has sound lasting wiring."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from protocol.policy import Gate
from server.agents import INTEGRATIONS
from server.agents.command import Command
from server.agents.integration import Integration
from server.config import ConfigError
from server.install import installing, nvim_loader, receipts
from server.install.wiring import hook_file
from server.system.finding import Finding


def findings(gate: Gate) -> Iterator[Finding]:
    path = nvim_loader.path_without_launchers()
    programs = {name: shutil.which(name, path=path) for name in INTEGRATIONS}
    if not any(programs.values()):
        text = f"None is on PATH: {', '.join(programs)}"
        yield Finding("broken", "agents", text, "Install one, or add its folder to PATH.")
        return
    for name, program in programs.items():
        if program:
            yield from _agent(INTEGRATIONS[name], Command(program, gate=gate))
        else:
            yield Finding("ok", name, "Not on PATH")


def _agent(integration: Integration, command: Command) -> Iterator[Finding]:
    name = integration.name
    try:
        problems = [*integration.obstacles(command, integration.wire(command))]
    except ConfigError as error:
        problems = [Finding("broken", name, str(error), "Correct it.")]
    problems += integration.diagnose(command)
    wired = [found for project in (Path.cwd(), None) if (found := _wiring(integration, project))]
    if any(each.state == "broken" for each in problems):
        wired = [each for each in wired if each.state != "ok"]
    else:
        lasting = "" if wired else f"; `code-preview install {name}` would add lasting wiring"
        yield Finding("ok", name, command.program + lasting)
    yield from (*problems, *wired)


def _wiring(integration: Integration, project: Path | None) -> Finding | None:
    name = integration.name
    wiring = integration.wiring(project)
    try:
        files = installing.files_with_ours(wiring)
        programs = [Path(path) for file in files if (path := receipts.load(file).program)]
    except ConfigError as error:
        return Finding("broken", name, str(error), "Correct the file.")
    if not files:
        return None
    text = f"Wired for {'this project' if project else 'this user'} in {files[0]}"
    remedy = f"Run `code-preview install {name}{'' if project else ' --user'}` again."
    # Portable wiring does nothing without the link that it names, as after a fresh clone.
    links = [
        each.file for each in wiring.shared if each.file.name.encode() in files[0].read_bytes()
    ]
    if gone := [path for path in (*programs, *links, hook_file()) if not path.exists()]:
        return Finding("broken", name, f"{text}, but {gone[0]} is gone", remedy)
    if lacking := installing.lacking_events(wiring):
        loss = "so some of what the agent does or waits for goes unnoticed"
        return Finding("note", name, f"{text}, but it lacks {', '.join(lacking)}, {loss}", remedy)
    if not installing.is_installed(wiring):
        return Finding("note", name, f"{text}, but not as this version would write it", remedy)
    return Finding("ok", name, text)
