"""Words for the model about what a person changed or said."""

import itertools
from collections.abc import Iterable

import patiencediff

from protocol import preview
from server.review.preview import Comment
from server.review.text import to_lines

_DIFF_CHARACTERS = 20_000
_QUOTED_LINES = 20


def diff(proposed: str, final: str) -> str:
    old, new = (to_lines(text).split("\n")[:-1] for text in (proposed, final))
    matcher = patiencediff.PatienceSequenceMatcher
    lines = patiencediff.unified_diff(old, new, lineterm="", sequencematcher=matcher)
    text = "\n".join(itertools.islice(lines, 2, None))
    if len(text) > _DIFF_CHARACTERS:
        return text[:_DIFF_CHARACTERS] + "\n[cut here; read the file for the rest]"
    return text


def comment(said: Comment | preview.Comment, name: str, of: str = "") -> str:
    place = f"{said.line}" + f"-{said.end_line}" * (said.end_line != said.line)
    quote = "\n".join(f"> {line}" for line in said.quote.split("\n")[:_QUOTED_LINES])
    return f"The user commented on {name}:{place}{of}:\n{quote}\n{said.text}"


def joined(notes: Iterable[str]) -> str:
    return "\n\n".join(note for note in notes if note)
