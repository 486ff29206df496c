"""Words a proposal's new errors as the reason for rejecting it.

A language server reads private files too, and its message about any file may quote a value from
one, as in `"Literal['hunter2']" is not assignable to "int"`. A message does not say where a value
came from, so each is left out. The model can read its own values in the quoted line.
"""

import re
from collections.abc import Sequence
from pathlib import PurePath

from protocol.editor import NewError
from server.review.wording import may_quote

_MOST_ERRORS = 20
_MOST_CHARACTERS = 500
_STRING = r"""(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
_VALUES = re.compile(
    # Python's literal types.
    rf"""(?<=Literal\[)(?:{_STRING}|[^\]"'])+"""
    # Go's constants.
    rf"|(?<=constant ){_STRING}"
    # A number that is too long to be a count of arguments.
    r"|\b\d[\d.]{2,}\b"
)
# Servers put a name or a type in quotes. Any further quotes inside those are around a value.
_QUOTED = re.compile(r"""(?<!\w)(["'`])(.*?)\1(?!\w)""")


def _without_values(message: str) -> str:
    def inside(quoted: re.Match[str]) -> str:
        return quoted[1] + re.sub(r"""["'`].*""", "…", quoted[2]) + quoted[1]

    return _QUOTED.sub(inside, _VALUES.sub("…", message))


def _entry(error: NewError, names: Sequence[PurePath | str]) -> str:
    entry = f"line {error.line}"
    message = _without_values(" ".join((error.message or "")[:10_000].split()))
    if message and may_quote(message, *names):
        entry += f": {message[:_MOST_CHARACTERS]}"
    if error.code:
        entry += f" ({error.code})"
    quote = (error.quote or "").strip()[:_MOST_CHARACTERS]
    if quote and may_quote(quote, *names):
        entry += f"\n> {quote}"
    return entry


def as_reason(errors: Sequence[NewError], *names: PurePath | str) -> str:
    """The reason for the model. `names` are all those that the file goes by, its own first."""
    lines = [f"The language server finds new problems in {PurePath(names[0]).name}:"]
    lines += [_entry(error, names) for error in errors[:_MOST_ERRORS]]
    if len(errors) > _MOST_ERRORS:
        lines.append(f"and {len(errors) - _MOST_ERRORS} more")
    return "\n".join(lines)
