"""Fetch programs from conda-forge into .tools/ and print the folder that holds them.

`nvim` stands for the Neovim on PATH when it is new enough, and for a fetched one otherwise.
"""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from multiprocessing import get_context
from pathlib import Path

from nvim_bridge import OLDEST_NEOVIM

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
SPECS = {
    # Without these two pins, 0.9.5 installs but does not start.
    "nvim-0.9": ["nvim=0.9.5", "unibilium=2.1.1", "libtree-sitter=0.22"],
    "nvim-0.10": ["nvim=0.10.4"],
    "nvim-0.11": ["nvim=0.11.7"],
    "nvim-0.12": ["nvim=0.12.2"],
    # For a peer in the benchmark, whose hook an old jq would slow down.
    "jq": ["jq=1.8"],
    # What the benchmark holds sessions against, where there is none on PATH.
    "tmux": ["tmux=3.5a"],
    # For pi, which does not start on an older one.
    "node": ["nodejs=22"],
    "firefox": ["firefox=157.0", "geckodriver=0.37.1"],
    "lua": ["stylua=2.5.2", "selene=0.29.0", "lua-language-server=3.17.1"],
}


def usable_nvim() -> Path | None:
    if (found := shutil.which("nvim")) is None:
        return None
    banner = subprocess.run([found, "--version"], capture_output=True, text=True).stdout
    version = re.match(r"NVIM v(\d+)\.(\d+)\.(\d+)", banner)
    return Path(found) if version and tuple(map(int, version.groups())) >= OLDEST_NEOVIM else None


async def _install(prefix: Path, specs: list[str]) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=TOOLS / "cache" / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, TOOLS / "cache" / "packages", show_progress=False)


def _install_and_exit(prefix: Path, specs: list[str]) -> None:
    """Install, and skip Python's shutdown, during which rattler's threads can crash it."""
    asyncio.new_event_loop().run_until_complete(_install(prefix, specs))
    os._exit(0)


def folder(name: str) -> Path:
    """Return the folder of these programs. A child process fetches them if they are missing."""
    prefix = TOOLS / name
    specs = SPECS[name]
    done = prefix / "specs.txt"
    if not done.exists() or done.read_text().split() != specs:
        print(f"Fetching {', '.join(specs)}", file=sys.stderr)
        child = get_context("spawn").Process(target=_install_and_exit, args=(prefix, specs))
        child.start()
        child.join()
        if child.exitcode:
            raise SystemExit(f"Fetching {name} failed with status {child.exitcode}")
        done.write_text("\n".join(specs))
    return prefix / "bin"


def main(name: str) -> None:
    if name == "nvim" and (found := usable_nvim()):
        print(found.parent)
    else:
        print(folder("nvim-0.12" if name == "nvim" else name))


if __name__ == "__main__":
    main(sys.argv[1])
