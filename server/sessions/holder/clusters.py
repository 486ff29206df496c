"""Keeps a painted row in line on terminals that disagree about the width of an emoji.

The grid gives two cells to a cluster such as a warning sign with its variation selector, or a
family of joined emoji, as agents do. Older terminals add up its code points instead. So after each
such cluster, a paint moves the cursor to the column where the grid has the next character.
"""

import re
from functools import lru_cache

from server.sessions.holder.grid import clusters

# Joiners, variation selectors and skin tones.
_DISPUTED = re.compile("[\u200d\ufe0e\ufe0f\U0001f3fb-\U0001f3ff]")
# A colour, plain characters, or a run of others. A keycap starts with a plain one.
_PIECES = re.compile(r"(\x1b\[[0-9;:]*m)|((?:[ -~](?!\ufe0f))+)|([ -~]?[^\x00-\x7f]+)")
_clusters = lru_cache(maxsize=256)(clusters)


def pinned(text: str, columns: int) -> str:
    """The grid's styled lines, with a move after each disputed cluster."""
    if not _DISPUTED.search(text):
        return text
    lines = text.split("\r\n")
    return "\r\n".join(_pin(line, columns) if _DISPUTED.search(line) else line for line in lines)


def _pin(line: str, columns: int) -> str:
    pieces = []
    # The cells of the row that are taken. A full row wraps only at the next character.
    taken = 0
    for style, plain, others in _PIECES.findall(line):
        pieces.append(style or plain)
        if plain:
            taken = (taken + len(plain) - 1) % columns + 1
        for cluster, width in _clusters(others):
            taken = width if taken + width > columns else taken + width
            is_disputed = taken < columns and _DISPUTED.search(cluster)
            pieces.append(f"{cluster}\x1b[{taken + 1}G" if is_disputed else cluster)
    return "".join(pieces)
