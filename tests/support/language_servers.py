"""Real language servers, set up as a user's configuration would."""

import json
import sys
from pathlib import Path

from tests.support.waiting import until

# A server can take long to start on a busy machine.
PATIENCE = 60
_BIN = Path(sys.executable).parent
PYRIGHT = [str(_BIN / "basedpyright-langserver"), "--stdio"]
RUFF = [str(_BIN / "ruff"), "server"]
STANDARD = {"basedpyright": {"analysis": {"typeCheckingMode": "standard"}}}

_DIAGNOSTICS = """
return vim.tbl_map(function(item)
  return ("%d %s %s"):format(item.lnum + 1, vim.diagnostic.severity[item.severity], item.message)
end, vim.diagnostic.get(vim.fn.bufnr(...)))
"""


def overheard(command, log):
    """The command, with all that the server is sent added to a file."""
    return ["sh", "-c", 'tee -a "$0" | "$@"', str(log), *command]


def lua_value(value):
    return f"vim.json.decode([==[{json.dumps(value)}]==])"


def enable(name, command, root, filetype="python", **more):
    config = {"cmd": command, "filetypes": [filetype], "root_dir": str(root), **more}
    return f"vim.lsp.config('{name}', {lua_value(config)})\nvim.lsp.enable('{name}')\n"


def diagnostics(nvim, buffer="%"):
    """Each as "LINE SEVERITY message"."""
    return sorted(nvim.lua(_DIAGNOSTICS, buffer))


def wait_for_diagnostics(nvim, *starts, buffer="%"):
    """Wait until the buffer's diagnostics are those that start with these texts."""

    def are_there():
        found = diagnostics(nvim, buffer)
        return len(found) == len(starts) and all(map(str.startswith, found, starts))

    until(are_there, lambda: f"{diagnostics(nvim, buffer)}\n{nvim.screen()}", PATIENCE)
