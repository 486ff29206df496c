"""`start`: the daemon, in the background. Neovim's loader runs it."""

import argparse
import json
import os

from server.cli.lifecycle import join_fields
from server.cli.output import AddCommand, say
from server.system import proxies


def add_commands(add: AddCommand) -> None:
    start = add("start", help="start the daemon in the background, or join it")
    start.add_argument("--json", action="store_true", help="print what agents need to find it")
    start.set_defaults(handler=_start)


def _start(arguments: argparse.Namespace) -> None:
    from server import agents
    from server.cli import detached
    from server.install import nvim_loader

    nvim_loader.refresh_launchers(agents.INTEGRATIONS)
    status = detached.join(join_fields(["."]))
    if not arguments.json:
        say(f"The daemon is running (pid {status['pid']}).")
        return
    environment = proxies.loopback_exceptions(os.environ) | agents.ide_environment(status)
    print(json.dumps({"pid": status["pid"], "environment": environment}))
