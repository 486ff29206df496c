"""Reads the text of one PowerShell command into arguments."""

import re
from dataclasses import dataclass, field

from protocol.limits import NAME_CHARACTERS
from server.edits.shell.scope import Scope, Word

UNKNOWN = "$_"
_HERE = r"""@'\r?\n.*?\n'@|@"\r?\n.*?\n"@"""
_SINGLE = r"'(?:[^']+|'')*+'"
_DOUBLE = r'"(?:[^"`]+|`.|"")*+"'
_WORD = rf"""(?:{_SINGLE}|{_DOUBLE}|`[^\r\n]|[^\s'"`,()])++"""
_TOKEN = re.compile(
    rf"(?P<merge>[\d*]>&\d)|(?P<redirect>[\d*]?>>?)|(?P<parameter>-[A-Za-z]+(?::|(?!\S)))"
    rf"|(?P<comma>,)|@\(|(?P<word>{_HERE}|{_WORD})",
    re.DOTALL,
)
_EXPANSION = r"`(?P<escaped>.)|\$(?P<name>\{[^}]*\}|[\w:]+|\()"
_BARE = re.compile(
    rf"(?P<single>{_SINGLE})|(?P<double>{_DOUBLE})|(?P<unknown>^@|^\$[\w:]+[.\[])|{_EXPANSION}",
    re.DOTALL,
)
_IN_QUOTES = re.compile(rf'"(?P<quote>")|{_EXPANSION}', re.DOTALL)
_ASSIGNMENT = re.compile(rf"\$(\w+)\s*(?:=\s*({_SINGLE}|{_DOUBLE})\s*$)?", re.DOTALL)


class _UnknownError(Exception):
    """Only running the command would tell this word's value."""


@dataclass(frozen=True)
class Parameter:
    """The name of a parameter, such as `-Path`."""

    # As written: with its dash, and with a colon if its value is attached.
    text: str


@dataclass(frozen=True)
class Line:
    """One command's arguments and redirections."""

    # Words with commas between them are one argument.
    arguments: list[Parameter | list[Word]] = field(default_factory=list)
    redirected_to: list[Word] = field(default_factory=list)


def read(text: str, scope: Scope) -> Line:
    line = Line()
    before = None
    for token in _TOKEN.finditer(text.removeprefix("&").removeprefix(". ")):
        scope.effects.check_time()
        if token.lastgroup == "parameter":
            line.arguments.append(Parameter(token[0]))
        elif token.lastgroup == "word":
            word = _value(token[0], scope)
            if before == "redirect":
                line.redirected_to.append(word)
            elif before == "comma" and line.arguments and isinstance(line.arguments[-1], list):
                line.arguments[-1].append(word)
            else:
                line.arguments.append([word])
        before = token.lastgroup
    return line


def assign(text: str, scope: Scope) -> None:
    """Note a variable's value if it is given a string, and else that it is unknown."""
    if found := _ASSIGNMENT.match(text):
        scope.variables[found[1].upper()] = found[2] and _value(found[2], scope)


def _value(text: str, scope: Scope) -> Word:
    try:
        return _BARE.sub(lambda match: _piece(match, scope), text)
    except _UnknownError:
        return None


def _piece(match: re.Match[str], scope: Scope) -> str:
    scope.effects.check_time()
    text = match[match.lastgroup or 0]
    match match.lastgroup:
        case "single":
            return text[1:-1].replace("''", "'")
        case "double":
            return _IN_QUOTES.sub(lambda inner: _piece(inner, scope), text[1:-1])
        case "escaped" | "quote":
            return text
        case "name":
            name = text.strip("{}").upper()
            known = scope.folder if name == "PWD" else scope.variables.get(name)
            if known is not None and len(str(known)) <= NAME_CHARACTERS:
                scope.effects.spend(len(str(known)))
                return str(known)
    raise _UnknownError
