"""The files in which the private repository keeps its objects: checking, weighing, removing.

Git never writes an object again once its file exists, even if a power cut has left that file
empty. So a damaged file is removed here, and the next snapshot stores the workspace anew.
"""

import hashlib
import os
import shutil
import zlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

import structlog

log = structlog.get_logger()

_CHUNK_BYTES = 1 << 16


def _is_sound(file: str, name: str) -> bool:
    inflater = zlib.decompressobj()
    digest = hashlib.sha1(usedforsecurity=False)
    try:
        with open(file, "rb") as stream:  # noqa: PTH123
            while chunk := stream.read(_CHUNK_BYTES):
                digest.update(inflater.decompress(chunk))
    except (zlib.error, FileNotFoundError):
        return False
    return inflater.eof and not inflater.unused_data and digest.hexdigest() == name


class ObjectFiles:
    """One repository's loose objects. Every method blocks, so call it in a thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # An object was found damaged or missing. Whoever stores the workspace anew resets this.
        self.has_losses = False

    def _file(self, name: str) -> str:
        return f"{self._folder}/{name[:2]}/{name[2:]}"

    def _all(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        for folder in self._folder.glob("??"):
            with os.scandir(folder) as entries:
                yield from [(folder.name + entry.name, entry) for entry in entries]

    def _remove_damaged(self, name: str) -> None:
        log.warning("an object of the history is damaged", file=self._file(name))
        Path(self._file(name)).unlink(missing_ok=True)
        self.has_losses = True

    def lost(self, names: Iterable[str]) -> set[str]:
        """Those of these objects that are missing or damaged. The damaged ones are removed."""
        lost = {name for name in names if not _is_sound(self._file(name), name)}
        # Git puts a file of over 512 MiB into a pack, and a stored turn may have such a file.
        if any(self._folder.glob("pack/*.pack")):
            lost = {name for name in lost if os.path.lexists(self._file(name))}
        for name in lost:
            self._remove_damaged(name)
        return lost

    def make_way(self, name: str) -> None:
        """Remove this object if it is there and damaged, so that git will write it."""
        if os.path.lexists(self._file(name)):
            self.lost([name])

    def check(self, since_ns: int = 0) -> bool:
        """Remove the empty objects, and the damaged ones written since then. True if any were."""
        suspects = [
            name
            for name, entry in self._all()
            if "tmp_" not in name
            and (not entry.stat().st_size or entry.stat().st_ctime_ns >= since_ns)
        ]
        return bool(self.lost(suspects))

    def size(self, names: Iterable[str]) -> int:
        """The bytes that these objects take on disk."""
        files = (Path(self._file(name)) for name in names)
        return sum(file.stat().st_size for file in files if file.exists())

    def keep_only(self, names: Collection[str]) -> None:
        """Remove every other object, and whatever a killed git has left half written."""
        unseen = set(names)
        for name, entry in self._all():
            if name in unseen:
                unseen.remove(name)
            else:
                Path(entry.path).unlink()
        if not unseen and (packs := self._folder / "pack").exists():
            shutil.rmtree(packs)
