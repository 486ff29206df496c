"""Looks at the files that may have changed, before git stores them."""

import os
import stat
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from protocol.errors import LimitError
from protocol.limits import WORKSPACE_BYTES, WORKSPACE_FILES
from server.turns.extras import Extras

# Most builds of git compare whole seconds, and so miss a second change within one.
_RECENT_NS = 2_000_000_000


@dataclass
class Survey:
    # Each file's st_mode.
    present: dict[str, int] = field(default_factory=dict)
    gone: list[str] = field(default_factory=list)
    unreadable: dict[str, int] = field(default_factory=dict)
    # Changed although git cannot tell, so that it must forget them first.
    stale: list[str] = field(default_factory=list)
    # The ctime of each file that git could miss the next change of.
    recent: dict[str, int] = field(default_factory=dict)

    def extras(self, last: Extras | None, unseen: Iterable[str]) -> Extras:
        files = {**self.present, **self.unreadable}
        if last is None:
            common = Counter(files.values()).most_common()
            usual = (stat.S_IMODE(m) for m, _ in common if stat.S_ISREG(m) and not m & 0o111)
            last = Extras(next(usual, Extras.usual))
        usual_modes = {last.usual_mode(executable=False), last.usual_mode(executable=True)}
        usual_modes.add(stat.S_IFLNK)
        examined = {*files, *self.gone}
        modes = {name: mode for name, mode in last.modes.items() if name not in examined}
        modes |= {name: mode for name, mode in files.items() if mode not in usual_modes}
        return replace(last, modes=modes, unseen=frozenset([*unseen, *self.unreadable]))


def survey(root: Path, suspects: set[str], recent: Mapping[str, int]) -> Survey:
    if len(suspects) > WORKSPACE_FILES:
        raise LimitError(f"{root} has more than {WORKSPACE_FILES:,} files that are not ignored")

    @cache
    def is_real_folder(name: str) -> bool:
        parent = name.rpartition("/")[0]
        return not name or (is_real_folder(parent) and not (root / name).is_symlink())

    found, size, now = Survey(), 0, time.time_ns()
    for name in sorted({*suspects, *recent}):
        path = f"{root}/{name}"
        try:
            info = os.lstat(path)
        except (FileNotFoundError, NotADirectoryError):
            found.gone.append(name)
            continue
        except OSError:
            # Its folder is closed to us, so it stays as it was last seen.
            continue
        is_link = stat.S_ISLNK(info.st_mode)
        if not (is_link or stat.S_ISREG(info.st_mode)) or not is_real_folder(
            name.rpartition("/")[0]
        ):
            found.gone.append(name)
            continue
        if abs(now - info.st_ctime_ns) < _RECENT_NS:
            found.recent[name] = info.st_ctime_ns
        if name not in suspects:
            if recent[name] == info.st_ctime_ns:
                continue
            found.stale.append(name)
        if is_link or os.access(path, os.R_OK):
            found.present[name] = stat.S_IFLNK if is_link else info.st_mode
            size += info.st_size
        else:
            found.unreadable[name] = info.st_mode
    if size > WORKSPACE_BYTES:
        raise LimitError(
            f"{root} has more than {WORKSPACE_BYTES >> 30} GiB of new files that are not ignored"
        )
    return found
