"""Runs git, mostly on a workspace's private repository, where the user's settings do not count."""

import asyncio
import os
import shutil
from collections.abc import Awaitable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from protocol.errors import TurnError
from server.system import paths
from server.turns.store.object_files import ObjectFiles

_SECONDS = 300
_SCRATCH_INDEX = "scratch-index"
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_FLUSH": "0",
    # Without these, glibc gives zlib's memory back after each file, which halves git's speed.
    "MALLOC_TRIM_THRESHOLD_": str(64 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(4 << 20),
}
_CONFIG = """\
[core]
repositoryformatversion = 0
splitIndex = true
createObject = rename
protectNTFS = {windows}
protectHFS = false
filemode = {posix}
symlinks = true
[splitIndex]
sharedIndexExpire = now
"""
# It outranks every .gitattributes, so that bytes are stored as they are.
_ATTRIBUTES = "* -text -filter -ident !eol !working-tree-encoding !diff\n"


def names(output: bytes) -> list[str]:
    """The entries in the output of a command that was given `-z`."""
    return os.fsdecode(output).split("\0")[:-1]


def listed(entries: Iterable[str]) -> bytes:
    """The input for a command that was given `-z --stdin`."""
    return os.fsencode("".join(f"{entry}\0" for entry in entries))


async def run(
    folder: Path,
    *words: str,
    given: bytes = b"",
    environment: Mapping[str, str] | None = None,
    codes: Collection[int] = (0,),
    is_private: bool = True,
) -> tuple[int, bytes]:
    """Return git's exit code and output. Raise TurnError if the code is not among `codes`.

    Only this user can read the files that it makes, unless `is_private` is false.
    """
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    if not (program := shutil.which("git")):
        raise TurnError("git is not on the daemon's PATH")
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        program,
        # A repository's own settings could name a program to run.
        *("-c", "core.fsmonitor=false", *words),
        cwd=folder,
        env={**inherited, **_ENVIRONMENT, **(environment or {})},
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        umask=0o077 if is_private and os.name == "posix" else -1,
    )
    try:
        async with asyncio.timeout(_SECONDS):
            output, errors = await process.communicate(given)
    except TimeoutError:
        raise TurnError(f"git took more than {_SECONDS} seconds") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if (code := await process.wait()) not in codes:
        cause = " ".join(errors.decode(errors="replace").splitlines()[-2:])
        raise TurnError(f"git failed: {cause or code}")
    return code, output


async def together(*calls: Awaitable[Any]) -> list[Any]:
    """Run calls at once. A failure is raised once all have ended, so no git outlives the lock."""
    outputs = []
    for output in await asyncio.gather(*calls, return_exceptions=True):
        if isinstance(output, BaseException):
            raise output
        outputs.append(output)
    return outputs


class Git:
    """The private repository of one workspace. One caller at a time."""

    def __init__(self, folder: Path, root: Path) -> None:
        self.folder = folder
        self.root = root
        self.object_files = ObjectFiles(folder / "objects")

    def prepare(self) -> None:
        """Make the repository, or mend its own files. No git may be running in it."""
        for name in ("", "objects", "refs"):
            (self.folder / name).mkdir(mode=0o700, exist_ok=True)
        posix = os.name == "posix"
        files = {
            "config": _CONFIG.format(posix=posix, windows=not posix),
            "info/attributes": _ATTRIBUTES,
            "HEAD": "ref: refs/heads/none\n",
        }
        for name, text in files.items():
            file = self.folder / name
            if not file.exists() or file.read_bytes() != text.encode():
                paths.write_private(file, text)
        # Only a git that was killed leaves one.
        for lock in self.folder.glob("*.lock"):
            lock.unlink()

    async def call(
        self,
        *words: str,
        given: bytes = b"",
        index: str = "index",
        within: str = "",
        codes: Collection[int] = (0,),
    ) -> tuple[int, bytes]:
        """Run git with the workspace as its work tree, or with the folder `within` that."""
        # The objects can be read also once the workspace is gone.
        folder = self.root / within if self.root.is_dir() else self.folder
        environment = {
            "GIT_DIR": str(self.folder),
            "GIT_INDEX_FILE": str(self.folder / index),
            "GIT_WORK_TREE": str(folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "HOME": str(self.folder),
            "XDG_CONFIG_HOME": str(self.folder),
        }
        return await run(folder, *words, given=given, environment=environment, codes=codes)

    async def __call__(self, *words: str, given: bytes = b"", index: str = "index") -> bytes:
        return (await self.call(*words, given=given, index=index))[1]

    def empty_scratch(self) -> None:
        (self.folder / _SCRATCH_INDEX).unlink(missing_ok=True)

    async def on_scratch(self, *words: str, given: bytes = b"") -> bytes:
        """Run git with a second index, which leaves the snapshots' own as it is."""
        # A second split index would expire the shared part of the first.
        return await self("-c", "core.splitIndex=false", *words, given=given, index=_SCRATCH_INDEX)
