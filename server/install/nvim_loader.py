"""What `install nvim` leaves: a plugin file that starts the daemon, and launchers for agents."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

from nvim_bridge import RUNTIME
from protocol.errors import FileError
from server.system import paths

_HEADER = "-- code-preview loader, format "
# The loader runs at every start, so all but two assignments waits for the first screen.
_LOADER = """{header}1. `code-preview uninstall nvim` removes this file.
local runtime, launchers = {runtime}, {launchers}
local command = {{ {command} }}

vim.o.runtimepath = vim.o.runtimepath .. "," .. runtime:gsub(",", "\\\\,")
vim.fn.setenv("PATH", launchers .. {separator} .. (os.getenv("PATH") or ""))
vim.api.nvim_create_autocmd("UIEnter", {{ once = true, callback = function()
  vim.schedule(function()
    if vim.fn.isdirectory(runtime) == 0 then
      return vim.notify("code-preview has moved: run `code-preview install nvim`", 3)
    end
    dofile(runtime .. "/plugin/code_preview.lua")
    require("code_preview.start")(command)
  end)
end }})
"""
# Only a launch in a terminal goes through `run`: another plugin's job gets the agent as it is.
_LAUNCHER = """#!/bin/sh
own={folder}
rest=":$PATH:"
while [ "${{rest#*":$own:"}}" != "$rest" ]; do rest="${{rest%%":$own:"*}}:${{rest#*":$own:"}}"; done
rest=${{rest#:}}
PATH=${{rest%:}}
if [ -t 0 ] && [ -t 1 ]; then exec {command} run {name} "$@"; fi
exec {name} "$@"
"""


def loader_file() -> Path:
    """The loader's path. Plugin managers keep the data folder, and dotfiles leave it out."""
    name = os.environ.get("NVIM_APPNAME") or "nvim"
    default = Path.home() / ".local/share"
    if sys.platform == "win32":
        name, default = f"{name}-data", Path.home() / "AppData/Local"
    return Path(os.environ.get("XDG_DATA_HOME") or default, name, "site/plugin/code_preview.lua")


def _launchers() -> Path:
    return paths.state_folder() / "launchers"


def path_without_launchers() -> str:
    """The PATH on which the agents themselves are found."""
    return os.pathsep.join(entry for entry in os.get_exec_path() if entry != str(_launchers()))


def _lua(text: str | Path) -> str:
    """A Lua string literal with exactly these bytes."""
    plain = {byte for byte in range(32, 127) if chr(byte) not in '"\\'}
    return '"' + "".join(chr(b) if b in plain else f"\\{b:03}" for b in os.fsencode(text)) + '"'


def _ours(path: Path) -> bytes | None:
    """The loader's content, or None if there is no file. Raise if the file is somebody else's."""
    if not path.exists():
        return None
    if _HEADER.encode() not in (content := path.read_bytes()):
        raise FileError(f"{path} is not code-preview's loader, so it was left alone")
    return content


def install() -> bool:
    """Write the loader. Return whether anything changed."""
    text = _LOADER.format(
        header=_HEADER,
        runtime=_lua(RUNTIME),
        launchers=_lua(_launchers()),
        command=", ".join(map(_lua, paths.OWN_COMMAND)),
        separator=_lua(os.pathsep),
    )
    changed = _ours(loader_file()) != text.encode()
    if changed:
        paths.write_private(loader_file(), text)
    return changed


def uninstall() -> bool:
    changed = _ours(loader_file()) is not None
    loader_file().unlink(missing_ok=True)
    if _launchers().exists():
        shutil.rmtree(_launchers())
    return changed


def refresh_launchers(names: Iterable[str]) -> None:
    """Write a launcher for each installed agent. One for any other would fool `executable()`."""
    if sys.platform == "win32" or not loader_file().exists():
        return
    folder = _launchers()
    for name in names:
        if shutil.which(name, path=path_without_launchers()):
            command = shlex.join(paths.OWN_COMMAND)
            text = _LAUNCHER.format(folder=shlex.quote(str(folder)), command=command, name=name)
            paths.write_private(folder / name, text, mode=0o700)
        else:
            (folder / name).unlink(missing_ok=True)
