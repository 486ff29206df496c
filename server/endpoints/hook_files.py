"""The files in the state folder that hooks need: the copy, shut gates, the contact file.

The contact file has all that the hook must know when the daemon does not answer. It is written
with marshal, which the hook can read with no import. Only a stop removes it, so one that has no
daemon means a crash.
"""

import marshal
import os
from collections.abc import Mapping
from pathlib import Path

from protocol.hook import HookEvent
from server import hook
from server.endpoints.translator import Translator
from server.gate.actions import Deny
from server.gate.shut_gates import ShutGates
from server.install import hook_copy
from server.install.wiring import hook_file
from server.system import paths
from server.version import VERSION

_UNREACHABLE = Deny(
    "code-preview's daemon is not answering, so this edit cannot be reviewed. Nothing was written. "
    "Ask the user to run `code-preview start`, which brings it back or says what is wrong."
)
# A daemon that a hook starts gets our values of these, and so finds the same files and Neovims.
_PLACES = (
    "HOME",
    "TMPDIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
)
# Every Python 3 reads this version, and wiring may name another Python than the daemon's.
_MARSHAL_VERSION = 4


def _rules(translator: Translator) -> dict[str, object]:
    events = translator.waiting_events
    return {
        "refusals": {e: translator.reply(HookEvent(e), _UNREACHABLE).encode() for e in events},
        "edit_tools": translator.edit_tools,
        "prompt_event": translator.prompt_event,
        "not_a_prompt": [piece.encode() for piece in translator.not_a_prompt],
    }


def _contact_file() -> Path:
    return paths.state_folder() / hook.CONTACT_FILE


class HookFiles:
    """Writes the hook's files for one daemon."""

    def __init__(self, translators: Mapping[str, Translator], gates: ShutGates) -> None:
        self._translators = translators
        self._gates = gates

    def write(self, address: str | int, token: str) -> None:
        self._gates.write_all()
        hook_copy.write()
        for translator in self._translators.values():
            translator.refresh()
        contact = {
            "address": address,
            "token": token.encode(),
            "program": VERSION,
            "host": hook.host(),
            "start_command": [*paths.OWN_COMMAND, "start"],
            "start_variables": {name: os.environ.get(name, "") for name in _PLACES},
            "agents": {name: _rules(each) for name, each in self._translators.items()},
        }
        paths.write_private(_contact_file(), marshal.dumps(contact, _MARSHAL_VERSION))

    def exist(self) -> bool:
        return _contact_file().exists() and hook_file().exists()
