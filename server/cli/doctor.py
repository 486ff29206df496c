"""`doctor`: checks each link from agent to editor."""

import argparse

from server.cli.output import AddCommand, say

_COLOURS = {"ok": None, "note": "yellow", "broken": "red"}


def add_commands(add: AddCommand) -> None:
    add("doctor", help="check each link from agent to editor").set_defaults(
        handler=_doctor, minds_version=False
    )


def _doctor(_: argparse.Namespace) -> int:
    from server.doctor import findings
    from server.system import logs

    logs.warnings_only()
    broken = 0
    for finding in findings():
        say(f"{finding.state:7} {finding.link:10} {finding.text}", _COLOURS[finding.state])
        if finding.remedy:
            say(f"{'':19}{finding.remedy}")
        broken += finding.state == "broken"
    say()
    if broken:
        say(f"{broken} {'link is' if broken == 1 else 'links are'} broken.", "bold")
        return 1
    say("No link is broken for `code-preview run` in this folder.", "bold")
    return 0
