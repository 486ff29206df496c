"""The help for `hook`. server/__main__.py runs it, before this package is loaded."""

from server.cli.output import AddCommand


def add_commands(add: AddCommand) -> None:
    hook = add("hook", help="what an agent's hooks call, with the payload on standard input")
    hook.add_argument("agent", metavar="AGENT")
    hook.add_argument("event", metavar="EVENT", help="the agent's own name for it")
    hook.add_argument("--timeout", metavar="SECONDS", help="the hook's, if it is not the default")
