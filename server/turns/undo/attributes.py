"""Undoes changes to extended attributes, among which Linux keeps a file's ACL."""

import ctypes
import os
import sys
from pathlib import Path

from server.turns.store.extras import Attributes, attributes_of

_COPYFILE_ACL_AND_XATTR = 0b101


def undone(now: Attributes, before: Attributes, after: Attributes) -> Attributes:
    """Take back what led from `before` to `after`, except where it has changed again since."""
    later = {name for name in {*now, *after} if now.get(name) != after.get(name)}
    kept = {name: value for name, value in now.items() if name in later}
    return {name: value for name, value in before.items() if name not in later} | kept


def give(path: Path, attributes: Attributes, replaced: Path | None = None) -> None:
    """Give a new file or folder exactly these, and so none that it inherited from its folder.

    Python cannot read them on macOS, so there the system copies those of the `replaced` file.
    """
    if sys.platform == "linux":
        for name in attributes_of(str(path)).keys() - attributes.keys():
            os.removexattr(path, name)
        # The ACL goes last, since it can take away the permission to set the others.
        for name in sorted(attributes, reverse=True):
            os.setxattr(path, name, bytes.fromhex(attributes[name]))
    elif sys.platform == "darwin" and replaced:
        copy = ctypes.CDLL(None, use_errno=True).copyfile
        if copy(os.fsencode(replaced), os.fsencode(path), None, _COPYFILE_ACL_AND_XATTR):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
