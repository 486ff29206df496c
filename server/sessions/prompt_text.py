"""Writes the prompt of `:CodePreview ask`: where the person is, and then what they wrote.

The file is named by its plain path, since an agent reads a file that `@` names into the prompt. Of
a private file, or of lines that look like a secret, only the place is given.
"""

import os
import re
from typing import NamedTuple

from protocol.asking import Excerpt, Finding
from server.review.privacy import holds_secret, is_private

_MOST_CHARACTERS = 20_000
_MOST_DIAGNOSTICS = 20
_MESSAGE_CHARACTERS = 500
# In quoted text, `@.env` would have the agent read that file into the prompt.
_MENTION = re.compile(r"@(?=\S)")
_UNTYPABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Prompt(NamedTuple):
    """The text to type, and for the person a clause on what was left out of it."""

    text: str
    left_out: str = ""


def typable(text: str) -> str:
    """Spell out the characters that a terminal would take for keys."""
    return _UNTYPABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def plain_mention(path: str, span: str) -> str:
    """Name a file, or lines such as "2-3" of it, as any model understands."""
    return f"{path}:{span}" if span else path


def compose(text: str, excerpt: Excerpt | None) -> Prompt:
    """The place comes first, so that a leading `!` or `/` cannot make a command of its lines."""
    # After a last word such as `@app`, Enter would pick a completion. A space prevents that.
    text += " "
    if excerpt is None:
        return Prompt(text)
    place = f"About {plain_mention(excerpt.path, excerpt.span)}"
    place += (
        f" (my cursor is on line {excerpt.first})" if excerpt.first and not excerpt.span else ""
    )
    place += ", which has unsaved changes" * excerpt.is_unsaved
    parts, left_out = _details(excerpt)
    if any(map(_MENTION.search, parts)):
        parts = [
            *(_MENTION.sub(r"\\@", part) for part in parts),
            r"Above, `\@` stands for an at sign.",
        ]
    return Prompt("\n\n".join([*map(typable, [place, *parts]), text]), left_out)


def _details(excerpt: Excerpt) -> tuple[list[str], str]:
    code = "\n".join(line.removesuffix("\r") for line in excerpt.lines or [])
    if excerpt.is_private or is_private(excerpt.path) or is_private(os.path.realpath(excerpt.path)):
        return [], "the text of this private file"
    if excerpt.span and (excerpt.lines is None or len(code) > _MOST_CHARACTERS):
        return _diagnostics(excerpt), "the lines' text, which is too long to quote"
    if holds_secret(code):
        return [], "the lines' text, which seems to hold a secret"
    fence = max(["``", *re.findall("`+", code)], key=len) + "`"
    return [f"{fence}\n{code}\n{fence}"] * bool(excerpt.span) + _diagnostics(excerpt), ""


def _diagnostics(excerpt: Excerpt) -> list[str]:
    """List those of the range, or for a whole file those nearest to the cursor."""
    first = excerpt.first or 1
    found = [
        each
        for each in excerpt.diagnostics
        if not excerpt.last or (each.first <= excerpt.last and each.last >= first)
    ]
    nearest = sorted(found, key=lambda each: abs(each.first - first))[:_MOST_DIAGNOSTICS]
    lines = [_describe(each) for each in sorted(nearest, key=lambda each: each.first)]
    if more := len(found) - len(nearest):
        lines.append(f"- and {more} more")
    return ["\n".join(["Diagnostics:", *lines])] if lines else []


def _describe(finding: Finding) -> str:
    message = "(kept back)" if holds_secret(finding.message) else " ".join(finding.message.split())
    return f"- line {finding.first}, {finding.severity.lower()}: {message[:_MESSAGE_CHARACTERS]}"
