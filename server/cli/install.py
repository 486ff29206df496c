"""`install` and `uninstall`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from server.cli.output import AddCommand, say
from server.control import client

if TYPE_CHECKING:
    from server.install.wiring import Wiring


def add_commands(add: AddCommand) -> None:
    for name, about, handler in (
        ("install", "add lasting wiring", _install),
        ("uninstall", "remove what `install` added", _uninstall),
    ):
        command = add(name, help=about)
        command.add_argument(
            "target", type=_target, metavar="TARGET", help="an agent's command, or nvim"
        )
        command.add_argument("--user", action="store_true", help="for every project")
        command.set_defaults(handler=handler, minds_version=False)


def _target(name: str) -> str:
    """Check a target. With argparse's `choices`, every command would load the integrations."""
    from server import agents

    targets = [*agents.INTEGRATIONS, "nvim"]
    if name not in targets:
        raise argparse.ArgumentTypeError(f"{name!r} is not one of {', '.join(targets)}")
    return name


def _wiring(agent: str, user: bool) -> "Wiring":
    from server import agents

    return agents.INTEGRATIONS[agent].wiring(None if user else Path.cwd())


def _scope(user: bool) -> str:
    return "for this user" if user else "in this project"


def _install(arguments: argparse.Namespace) -> None:
    from server import agents
    from server.install import hook_copy, installing

    if arguments.target == "nvim":
        _install_loader()
        return
    wiring = _wiring(arguments.target, arguments.user)
    hook_copy.refresh()
    agents.INTEGRATIONS[arguments.target].refresh()
    changes = installing.install(wiring) or [f"Already installed {_scope(arguments.user)}."]
    for line in (*changes, *wiring.steps):
        say(line)


def _uninstall(arguments: argparse.Namespace) -> None:
    from server.install import installing

    client.require_person()
    if arguments.target == "nvim":
        _uninstall_loader()
        return
    agent = arguments.target
    user = arguments.user
    for line in installing.uninstall(_wiring(agent, user)) or [f"Not installed {_scope(user)}."]:
        say(line)
    if installing.is_installed(_wiring(agent, not user)):
        command = f"code-preview uninstall {agent}{'' if user else ' --user'}"
        say(f"It is still installed {_scope(not user)}: `{command}` removes that.")


def _install_loader() -> None:
    from server import agents
    from server.install import nvim_loader

    changed = nvim_loader.install()
    nvim_loader.refresh_launchers(agents.INTEGRATIONS)
    say(f"{'Wrote' if changed else 'Already installed:'} {nvim_loader.loader_file()}")
    say("From its next start, Neovim starts the daemon and wires up agents in :terminal.")


def _uninstall_loader() -> None:
    from server.install import nvim_loader

    say(f"{'Removed' if nvim_loader.uninstall() else 'Not installed:'} {nvim_loader.loader_file()}")
