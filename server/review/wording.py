"""Words for the model about what a person changed or said.

A note is plain text. It quotes a file only through `with_diff` or `comment`, and both of these
hold back what `privacy` calls private.
"""

import itertools
from collections.abc import Iterable
from pathlib import PurePath

import patiencediff

from protocol import preview
from server.review.line_matcher import LineMatcher
from server.review.preview import Comment
from server.review.privacy import holds_secret, is_private
from server.review.text import to_lines

_DIFF_CHARACTERS = 20_000
_QUOTED_LINES = 20
_QUOTED_CHARACTERS = 1000
DIFF_FOLLOWS = " From your version to theirs:\n"
WITHHELD = " The text is private, so it is not quoted here."
CUT = "\n[cut here; read the file for the rest]"


def diff(proposed: str, final: str) -> str:
    """The hunks from one text to the other. Only `with_diff` may put them into a note."""
    old, new = (to_lines(text).split("\n")[:-1] for text in (proposed, final))
    lines = patiencediff.unified_diff(old, new, lineterm="", sequencematcher=LineMatcher)
    text = "\n".join(itertools.islice(lines, 2, None))
    return text[:_DIFF_CHARACTERS] + CUT * (len(text) > _DIFF_CHARACTERS)


def may_quote(text: str, *names: PurePath | str) -> bool:
    return not (any(map(is_private, names)) or holds_secret(text))


def with_diff(headline: str, difference: str, *names: PurePath | str) -> str:
    """A note on how the person changed a file. `names` are all those that the file goes by."""
    if may_quote(difference, *names):
        return headline + DIFF_FOLLOWS + difference
    return headline + WITHHELD


def comment(said: Comment | preview.Comment, name: str, of: str = "", *names: PurePath) -> str:
    """A note with a comment and the lines that it is on. `names` are the file's other names."""
    place = f"{said.line}" + f"-{said.end_line}" * (said.end_line != said.line)
    if said.old_line:
        place = str(said.old_line)
        of = " as it was before your change"
    lines = said.quote[:_QUOTED_CHARACTERS].split("\n")[:_QUOTED_LINES]
    quote = [f"> {line}" for line in lines] if may_quote(said.quote, name, *names) else []
    return "\n".join([f"The user commented on {name}:{place}{of}:", *quote, said.text])


def has_words(note: str) -> bool:
    """Whether a note carries the person's own words, a reason or a comment."""
    first_line = note.partition("\n")[0]
    return any(sign in first_line for sign in ("user rejected", "user commented", "Their reason"))


def joined(notes: Iterable[str]) -> str:
    return "\n\n".join(note for note in notes if note)
