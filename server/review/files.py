"""Reads the file that a proposal would replace. This is the package's only I/O."""

import hashlib
import json
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from protocol.errors import FileError
from protocol.limits import MESSAGE_BYTES
from server.review.text import BOM

_KINDS = {
    stat.S_IFDIR: "a folder",
    stat.S_IFIFO: "a FIFO",
    stat.S_IFSOCK: "a socket",
    stat.S_IFCHR: "a device",
    stat.S_IFBLK: "a device",
}


@dataclass(frozen=True)
class Original:
    # Equal for equal contents. None when the file does not exist.
    fingerprint: str | None
    text: str = ""
    # Stands in for a text that cannot be shown.
    summary: str | None = None


def resolve(path: str, folder: Path | None) -> Path:
    """The file path for what an agent in `folder` wrote."""
    if folder is None and not Path(path).is_absolute():
        raise FileError(f"{path} is relative, and the agent's folder is unknown")
    return Path(os.path.realpath(Path(folder or "", path)))


def inspect(path: Path) -> os.stat_result | None:
    """Return None for a missing file, and refuse all but a regular one: a FIFO would block."""
    try:
        info = path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise FileError(f"{path} is unreadable: {error.strerror}") from None
    if not stat.S_ISREG(info.st_mode):
        kind = _KINDS.get(stat.S_IFMT(info.st_mode), "a special file")
        raise FileError(f"{path} is {kind}, not a regular file")
    return info


def read_original(path: Path) -> Original:
    if (info := inspect(path)) is None:
        return Original(None)
    if info.st_size > MESSAGE_BYTES:
        return Original(
            f"{info.st_size} {info.st_mtime_ns}",
            summary=f"replaces a file of {info.st_size:,} bytes, too large to compare",
        )
    try:
        data = path.read_bytes()
    except OSError as error:
        raise FileError(f"{path} is unreadable: {error.strerror}") from None
    fingerprint = hashlib.sha256(data).hexdigest()
    encoding = json.detect_encoding(data)
    text = data.decode(encoding, "backslashreplace")
    if "\0" in text:
        return Original(fingerprint, summary=f"replaces a binary file of {len(data):,} bytes")
    return Original(fingerprint, BOM + text if encoding == "utf-8-sig" else text)
