"""Expands the text of one bash word, as far as that needs nothing to be run."""

import glob
import re

from protocol.limits import NAME_CHARACTERS
from server.edits.shell.effects import MAX_PATHS
from server.edits.shell.scope import WILDCARD, Scope, Word

# These characters mean nothing special when they are quoted. Until a word is expanded, a quoted one
# is replaced by a surrogate, which no parsed text holds.
_SPECIAL = "*?[{},~ \t\n"
_STAND_INS = "".join(chr(0xD800 + index) for index in range(len(_SPECIAL)))
_QUOTE = str.maketrans(_SPECIAL, _STAND_INS)
_UNQUOTE = str.maketrans(_STAND_INS, _SPECIAL)
_FOR_GLOB = str.maketrans(dict(zip(_STAND_INS, map(glob.escape, _SPECIAL), strict=True)))
_COMMON = r"\$(?P<name>[A-Za-z_]\w*|\{[A-Za-z_]\w*\})|(?P<unknown>`|\$[\w({\[@*#?!$-]"
_BARE = re.compile(
    r"""'(?P<literal>[^']*)'|\$'(?P<c>(?:[^'\\]|\\.)*+)'|\$?"(?P<double>(?:[^"\\]+|\\.)*+)"|"""
    rf"""\\(?P<escaped>.)|{_COMMON}|[()'"])""",
    re.DOTALL | re.ASCII,
)
_IN_QUOTES = re.compile(rf'\\(?P<escaped>[$`"\\\n])|{_COMMON})', re.ASCII)
_C_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_C_ESCAPES = {"n": "\n", "t": "\t", "\\": "\\", "'": "'", '"': '"'}
_BRACES = re.compile(r"\{(?:(-?\d{1,9})\.\.(-?\d{1,9})|([^{},]*,[^{}]*))\}")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


class _UnknownError(Exception):
    """Only running the command would tell this word's value."""


def expand(text: str, scope: Scope) -> list[Word]:
    """The words that this one becomes, after variables, braces, `~` and globs."""
    if (word := _substituted(text, scope)) is None:
        # As in `env A=$B rm x`, where the word must not pass for the program.
        return [name[0] if (name := _ASSIGNMENT.match(text)) else None]
    if not word:
        return [""] if text.endswith(("'", '"')) else []
    if len(word) > NAME_CHARACTERS:
        return [word.translate(_UNQUOTE)]
    fields = (field for each in _braces(word, scope) for field in re.findall(r"[^ \t\n]+", each))
    return [match for field in fields for match in _glob(_tilde(field, scope), scope)]


def value(text: str, scope: Scope) -> Word:
    """Expand the right side of an assignment, which is neither split nor globbed."""
    word = _substituted(text, scope)
    word = word and _tilde(word, scope)
    return word and word.translate(_UNQUOTE)


def _substituted(text: str, scope: Scope) -> Word:
    try:
        return _BARE.sub(lambda match: _piece(match, scope), text)
    except _UnknownError:
        return None


def _piece(match: re.Match[str], scope: Scope) -> str:
    scope.effects.check_time()
    text = match[match.lastgroup or 0]
    match match.lastgroup:
        case "name":
            return _variable(text.strip("{}"), scope)
        case "literal":
            return text.translate(_QUOTE)
        case "escaped":
            return "" if text == "\n" else text.translate(_QUOTE)
        case "double":
            return _IN_QUOTES.sub(lambda inner: _piece(inner, scope), text).translate(_QUOTE)
        case "c" if set(_C_ESCAPE.findall(text)) <= _C_ESCAPES.keys():
            return _C_ESCAPE.sub(lambda escape: _C_ESCAPES[escape[1]], text).translate(_QUOTE)
    raise _UnknownError


def _variable(name: str, scope: Scope) -> str:
    known = scope.folder if name == "PWD" else scope.variables.get(name)
    # The limit also stops a value that doubles with each assignment.
    if known is None or len(str(known)) > NAME_CHARACTERS:
        raise _UnknownError
    scope.effects.spend(len(str(known)))
    return str(known)


def _braces(word: str, scope: Scope) -> list[str]:
    done: list[str] = []
    waiting = [word]
    while waiting and len(done) <= MAX_PATHS:
        scope.effects.check_time()
        word = waiting.pop()
        if found := _BRACES.search(word):
            before = word[: found.start()]
            after = word[found.end() :]
            choices = _choices(found)
            scope.effects.spend(len(word) * len(choices))
            waiting += [before + choice + after for choice in reversed(choices)]
        else:
            done.append(word)
    return list(dict.fromkeys(done))


def _choices(braces: re.Match[str]) -> list[str]:
    if braces[3]:
        return braces[3].split(",")
    ends = braces[1], braces[2]
    width = max(map(len, ends)) if any(re.match(r"-?0\d", end) for end in ends) else 0
    low, high = sorted(map(int, ends))
    return [str(number).zfill(width) for number in range(low, high + 1)[: MAX_PATHS + 1]]


def _tilde(word: str, scope: Scope) -> Word:
    if not word.startswith("~"):
        return word
    home = scope.variables.get("HOME")
    return home.translate(_QUOTE) + word[1:] if home and word[1:2] in ("", "/") else None


def _glob(word: Word, scope: Scope) -> list[Word]:
    if word is None:
        return [None]
    if WILDCARD.search(word) and (found := scope.matches(word.translate(_FOR_GLOB))):
        return list(found)
    # Without a match bash passes the word on, which is how `app/[id].tsx` works unquoted.
    return [None if "*" in word or "?" in word else word.translate(_UNQUOTE)]
