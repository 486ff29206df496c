import shutil
import sysconfig
import venv
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
NEWER = "0.1.0+g1234567"


def newer_install(scratch):
    """Return the command of a copy of the program, from another commit and with other Lua."""
    prefix = scratch.root / "newer"
    venv.create(prefix, symlinks=True)
    (site,) = prefix.glob("lib/python*/site-packages")
    (site / "requirements.pth").write_text(sysconfig.get_path("purelib"))
    for package in ("protocol", "nvim_bridge", "server"):
        shutil.copytree(CHECKOUT / package, site / package, ignore=shutil.ignore_patterns("page"))
    (site / "server/commit.txt").write_text("1234567")
    lua = site / "nvim_bridge/runtime/lua/code_preview/init.lua"
    lua.write_text(lua.read_text().replace("local M = {}", "local M = { is_newer = true }"))
    return [str(prefix / "bin/python"), "-I", "-m", "server"]
