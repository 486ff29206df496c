"""Finds the program in a command's words, behind prefixes such as sudo and inside `bash -c`."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from server.edits.shell.options import split
from server.edits.shell.programs import PROGRAMS
from server.edits.shell.scope import Scope, Script, Walk, Word

# Programs that run the command after them, each with its options that take a value.
_PREFIXES = {
    "builtin": "",
    "command": "",
    "doas": "u",
    "env": "u unset C chdir",
    "exec": "a",
    "nice": "n adjustment",
    "nohup": "",
    "stdbuf": "i o e",
    "sudo": "u user g group p prompt C D chdir",
    "time": "f format o output",
    "timeout": "k kill-after s signal",
}
_CHDIR = {"env": ("C", "chdir"), "sudo": ("D", "chdir")}
_SHELLS = {"bash", "dash", "ksh", "sh", "zsh"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def program_name(word: Word) -> str:
    """The program's name without its folder and `.exe`."""
    return (word or "").replace("\\", "/").rpartition("/")[2].removesuffix(".exe")


def run(words: Sequence[Word], scope: Scope, standard_input: Word = None) -> Walk:
    """Follow one command, given as its expanded words."""
    if not words:
        return
    name = program_name(words[0])
    rest = words[1:]
    scope.effects.detaches |= name == "setsid"
    if name in _PREFIXES:
        yield _behind_prefix(name, rest, scope, standard_input)
    elif name in PROGRAMS:
        PROGRAMS[name](scope, rest)
    elif name in _SHELLS:
        found = split(rest, "o O", options_first=True)
        scripts = found.operands[:1] if found.values("c") else []
        if text := next(iter(scripts), None if found.operands else standard_input):
            yield Script(text, scope.new_shell())
    elif name in ("pwsh", "powershell"):
        command = list(dropwhile(lambda word: str(word).lower() not in ("-c", "-command"), rest))
        if text := _joined(command[1:]):
            yield Script(text, scope.new_shell(), powershell=True)
    elif name == "eval" and (text := _joined(rest)):
        yield Script(text, scope)
    else:
        _change_scope(name, split(rest).operands, scope)


def _behind_prefix(name: str, words: Sequence[Word], scope: Scope, standard_input: Word) -> Walk:
    found = split(words, _PREFIXES[name], options_first=True)
    if name == "command" and found.values("v", "V"):
        return
    for folder in found.values(*_CHDIR.get(name, ())):
        scope = scope.subshell()
        scope.go(folder)
    # The first operand of timeout is the duration.
    operands = found.operands[name == "timeout" :]
    command = dropwhile(lambda word: _ASSIGNMENT.match(word or ""), operands)
    yield run(list(command), scope, standard_input)


def _joined(words: Sequence[Word]) -> Word:
    return None if None in words else " ".join(map(str, words))


def _change_scope(name: str, operands: list[Word], scope: Scope) -> None:
    if name == "cd":
        scope.go(operands[0] if operands else scope.variables.get("HOME"))
    elif name == "pushd":
        scope.push(operands[0] if operands else None)
    elif name == "popd":
        scope.pop()
    elif name == "read":
        scope.variables.update(dict.fromkeys(filter(None, operands)))
