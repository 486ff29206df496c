"""Reads the file that a proposal would replace, and turns bytes into text for all who show it."""

import hashlib
import math
import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from charset_normalizer import from_bytes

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
# In the order in which they are believed. Latin-1 fits any bytes, and gives each a character of its
# own, so a byte that an edit loses shows as changed.
_ENCODINGS = {"utf_8": "UTF-8", "utf_32": "UTF-32", "utf_16": "UTF-16", "latin_1": "Latin-1"}
# Text may have a stray NUL, or one in this many characters. Binary files have more.
_CHARACTERS_FOR_A_NUL = 1000


@dataclass(frozen=True)
class Original:
    """A file as it was when a proposal arrived."""

    path: Path
    # The name that the agent will write to. It leads to `path`, perhaps through symlinks.
    named: Path
    # Equal for equal contents. None when the file does not exist.
    fingerprint: str | None
    text: str = field(default="", repr=False)
    # None where there is no text: the file is missing, binary or too large.
    encoding: str | None = None
    # What a person should know about the file and cannot see in `text`.
    note: str | None = None


def _absolute(name: str, folder: Path | None) -> Path:
    if "\0" in name:
        raise FileError("A path cannot hold a NUL")
    if folder is None and not Path(name).is_absolute():
        raise FileError(f"{name} is relative, and the agent's folder is unknown")
    return Path(folder or "", name)


def resolve(name: str, folder: Path | None) -> Path:
    """The real, absolute path that a name means to an agent in `folder`."""
    return Path(os.path.realpath(_absolute(name, folder)))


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


def _without_blocking(path: str, flags: int) -> int:
    # A FIFO may have taken the file's place since it was inspected. Windows has neither.
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))


def decode(data: bytes) -> tuple[str, str]:
    """The text of these bytes, and its encoding. Only a UTF-8 text keeps its BOM."""
    # No reading is too messy: the first encoding that fits at all is the one.
    readings = from_bytes(
        data, cp_isolation=[*_ENCODINGS], threshold=math.inf, preemptive_behaviour=False
    )
    name, reading = next(
        (n, r) for n in _ENCODINGS for r in readings if n in r.could_be_from_charset
    )
    return BOM * (reading.bom and name == "utf_8") + str(reading), _ENCODINGS[name]


def is_binary(text: str, encoding: str) -> bool:
    """Whether what `decode` gave is no text to show or edit."""
    allowed = 0 if encoding == "Latin-1" else 1 + len(text) // _CHARACTERS_FOR_A_NUL
    return "\0" in text and text.count("\0") > allowed


def read_original(name: str, folder: Path | None) -> Original:
    named = _absolute(name, folder)
    path = resolve(name, folder)
    if (info := inspect(path)) is None:
        return Original(path, named, None)
    if info.st_size > MESSAGE_BYTES:
        note = f"replaces a file of {info.st_size:,} bytes, too large to compare"
        return Original(path, named, f"{info.st_ino} {info.st_size} {info.st_mtime_ns}", note=note)
    try:
        with open(path, "rb", opener=_without_blocking) as file:
            # Bounded, as the file may be growing.
            data = file.read(MESSAGE_BYTES + 1) or b""
    except OSError as error:
        raise FileError(f"{path} is unreadable: {error.strerror}") from None
    fingerprint = hashlib.sha256(data).hexdigest()
    text, encoding = decode(data)
    if is_binary(text, encoding):
        note = f"replaces a binary file of {len(data):,} bytes"
        return Original(path, named, fingerprint, note=note)
    notes = {"UTF-8": None, "Latin-1": "the file is not UTF-8, and is shown as Latin-1"}
    remark = notes.get(encoding, f"the file is {encoding} on disk")
    return Original(path, named, fingerprint, text, encoding, remark)


def change_since(before: Original) -> str | None:
    """Say how the file is no longer the one that was shown, if it is not."""
    name = before.named.name
    try:
        now = read_original(str(before.named), None)
    except FileError as error:
        return f"{name} was changed on disk meanwhile: {error}"
    # Even with equal contents, the write would land in a file that nobody was shown.
    if now.path != before.path:
        return f"{name} was changed on disk meanwhile: it now leads to {now.path}"
    if now.fingerprint == before.fingerprint:
        return None
    how = "created" if not before.fingerprint else "changed" if now.fingerprint else "deleted"
    return f"{name} was {how} on disk meanwhile"
