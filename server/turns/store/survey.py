"""Looks at the files that may have changed, before git stores them."""

import os
import stat
import time
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from protocol.errors import LimitError
from protocol.limits import RECORDED_FILE_BYTES, WORKSPACE_BYTES
from server.turns.store.extras import Attributes, Extras, LeftOut, attributes_of

# Most builds of git compare whole seconds, and so miss a second change within one.
RECENT_NS = 2_000_000_000


@dataclass
class Survey:
    """What the files that were examined are like now."""

    # The st_mode of each that can be recorded, and the attributes of those that have any.
    modes: dict[str, int] = field(default_factory=dict)
    attributes: dict[str, Attributes] = field(default_factory=dict)
    # The ctime of each of those that must be stored, and their size in all.
    changed: dict[str, int] = field(default_factory=dict)
    size: int = 0
    # Those that have gone since they were listed, and those that cannot be recorded.
    gone: list[str] = field(default_factory=list)
    left_out: dict[str, LeftOut] = field(default_factory=dict)
    # The ctime of each file whose next change git could miss.
    recent: dict[str, int] = field(default_factory=dict)

    def permissions(self, last: Extras | None, files: Collection[str]) -> Extras:
        """The modes and attributes of these files: as examined, or else as in the last snapshot."""
        if last is None:
            common = Counter(self.modes.values()).most_common()
            usual = (stat.S_IMODE(m) for m, _ in common if stat.S_ISREG(m) and not m & 0o111)
            last = Extras(next(usual, Extras.usual))
        implied = {
            last.usual_mode(executable=False),
            last.usual_mode(executable=True),
            stat.S_IFLNK,
        }
        modes = (last.modes | self.modes).items()
        kept = {
            n: each for n, each in last.attributes.items() if n in files and n not in self.modes
        }
        return Extras(
            last.usual,
            {name: mode for name, mode in modes if mode not in implied and name in files},
            attributes=kept | self.attributes,
        )


def survey(root: Path, suspects: Collection[str], watched: Mapping[str, int]) -> Survey:
    """Examine the suspects, and the watched files, which count as changed past the given ctime."""
    found = Survey()
    now = time.time_ns()
    for name in sorted({*suspects, *watched}):
        path = f"{root}/{name}"
        try:
            info = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            found.gone.append(name)
            continue
        except OSError as error:
            found.left_out[name] = LeftOut(f"it cannot be read: {error.strerror}")
            continue
        if cause := _obstacle(path, info):
            found.left_out[name] = LeftOut(cause, info.st_ctime_ns)
            continue
        found.modes[name] = stat.S_IFLNK if stat.S_ISLNK(info.st_mode) else info.st_mode
        if attributes := attributes_of(path):
            found.attributes[name] = attributes
        if abs(now - info.st_ctime_ns) < RECENT_NS:
            found.recent[name] = info.st_ctime_ns
        if name in suspects or info.st_ctime_ns > watched[name]:
            found.changed[name] = info.st_ctime_ns
            found.size += info.st_size
    if found.size > WORKSPACE_BYTES:
        raise LimitError(
            f"{root} has more than {WORKSPACE_BYTES >> 30} GiB of new files that are not ignored"
        )
    return found


def _obstacle(path: str, info: os.stat_result) -> str | None:
    """Why this file cannot be stored, if it cannot."""
    if stat.S_ISLNK(info.st_mode):
        return None
    if not stat.S_ISREG(info.st_mode):
        return "it is no regular file"
    if info.st_size > RECORDED_FILE_BYTES:
        return f"it is larger than {RECORDED_FILE_BYTES >> 20} MiB"
    return None if os.access(path, os.R_OK) else "it cannot be read: Permission denied"
