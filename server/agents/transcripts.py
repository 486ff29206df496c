"""Reads the end of an agent's transcript, a file with one JSON record to a line.

An agent's `transcript.py` finds in those records what the model said before an edit. It returns
None while the edit's call is not among them, and "" if the model said nothing. It takes records
apart with `match`, so one of an unknown form is passed over.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path

# The call is among the last records, so a transcript of any size costs only this much reading.
TAIL_BYTES = 4 << 20


def newest_first(path: object) -> Iterator[object]:
    """Yield the last records of the file that a payload names, if there is such a file."""
    if not (isinstance(path, str | Path) and Path(path).is_file()):
        return
    with Path(path).open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        lines = file.read(TAIL_BYTES).split(b"\n")
    for line in reversed(lines):
        try:
            yield json.loads(line)
        except ValueError:
            # The first line may be cut, and the last may be half written.
            continue


def text_of(content: object, kind: str | None) -> str:
    """Return a message's content if it is text, or else the text of its blocks of one type."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    blocks = [each for each in content if isinstance(each, dict) and each.get("type") == kind]
    return "\n\n".join(each["text"] for each in blocks if isinstance(each.get("text"), str))
