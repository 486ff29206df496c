"""`install` and `uninstall`."""

import argparse

from server.cli.output import AddCommand, say


def add_commands(add: AddCommand) -> None:
    for name, about, handler in (
        ("install", "add lasting wiring", _install),
        ("uninstall", "remove what `install` added", _uninstall),
    ):
        command = add(name, help=about)
        command.add_argument("target", choices=["nvim"], metavar="TARGET", help="nvim")
        command.add_argument("--user", action="store_true", help="for every project")
        command.set_defaults(handler=handler)


def _install(_: argparse.Namespace) -> None:
    from server import agents, nvim_loader

    changed = nvim_loader.install()
    nvim_loader.refresh_launchers(agents.INTEGRATIONS)
    say(f"{'Wrote' if changed else 'Already installed:'} {nvim_loader.loader_file()}")
    say("From its next start, Neovim starts the daemon and wires up agents in :terminal.")


def _uninstall(_: argparse.Namespace) -> None:
    from server import nvim_loader

    say(f"{'Removed' if nvim_loader.uninstall() else 'Not installed:'} {nvim_loader.loader_file()}")
