"""What the PowerShell cmdlets that we know do to files."""

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from server.edits.shell import commands, programs
from server.edits.shell.powershell_words import Line, Parameter
from server.edits.shell.scope import WILDCARD, Scope, Walk, Word

_Bound = dict[str, list[Word]]
_SWITCHES = (
    *("force", "recurse", "whatif", "confirm", "verbose", "debug", "passthru", "append"),
    *("nonewline", "noclobber", "asbytestream", "container"),
)
_VALUED = ("path", "literalpath", "filepath", "destination", "value", "newname", "name", "itemtype")
_SYNONYMS = {"filepath": "path", "lp": "literalpath", "pspath": "literalpath", "type": "itemtype"}
# Each narrows the paths in a way that we do not follow.
_FILTERS = ("filter", "include", "exclude")
_DRIVE = re.compile(r"[A-Za-z]\w+:")


@dataclass(frozen=True)
class _Cmdlet:
    # Its own name and its aliases.
    names: str
    positional: tuple[str, ...]
    act: Callable[[Scope, _Bound], None]


def redirect(line: Line, scope: Scope) -> None:
    """Note the files that a command's output is redirected to."""
    programs.write(scope, [_file(word, scope) for word in line.redirected_to])


def run(line: Line, scope: Scope) -> Walk:
    """Follow one command: a cmdlet that we know, or else a program."""
    words = [
        word
        for argument in line.arguments
        for word in ([argument.text] if isinstance(argument, Parameter) else argument)
    ]
    name = commands.program_name(words[0] if words else None).lower()
    if (cmdlet := _CMDLETS.get(name)) is None:
        yield commands.run(words, scope)
        return
    bound = _bind(line.arguments[1:], cmdlet.positional)
    if bound.get("whatif") != [""] and not bound.keys() & _FILTERS:
        cmdlet.act(scope, bound)


def _full_name(text: str) -> str:
    """A parameter's whole name. PowerShell takes any unambiguous start of it."""
    start = text.strip("-:").lower()
    name = next((n for n in (*_VALUED, *_SWITCHES, *_FILTERS) if n.startswith(start)), start)
    # Outside Windows `rm` is the system's own, and models write its flags on Windows too.
    name = "force" if start in ("f", "rf") else name
    return _SYNONYMS.get(name, name)


def _bind(arguments: Sequence[Parameter | list[Word]], positional: Sequence[str]) -> _Bound:
    """Each parameter's values, whether they were given by name or by position."""
    bound: _Bound = {}
    unnamed = []
    rest = deque(arguments)
    while rest:
        if isinstance(argument := rest.popleft(), list):
            unnamed.append(argument)
            continue
        name = _full_name(argument.text)
        bound[name] = [""]
        takes_next = name not in _SWITCHES or argument.text.endswith(":")
        if takes_next and rest and isinstance(value := rest[0], list):
            bound[name] = value
            rest.popleft()
    taken = {*bound, *(["path"] if "literalpath" in bound else [])}
    return bound | dict(zip((n for n in positional if n not in taken), unnamed, strict=False))


def _file(word: Word, scope: Scope) -> Word:
    # Drives such as Env: hold no files.
    if not word or _DRIVE.match(word) or word.lower() == "nul":
        return None
    word = word.replace("\\", "/")
    return f"{scope.variables.get('HOME')}{word[1:]}" if word.partition("/")[0] == "~" else word


def _paths(scope: Scope, bound: _Bound) -> list[Word]:
    paths = [_file(word, scope) for word in bound.get("literalpath", [])]
    for word in bound.get("path", []):
        file = _file(word, scope)
        paths += scope.matches(file) if file and WILDCARD.search(file) else [file]
    return paths


def _first(scope: Scope, bound: _Bound) -> Word:
    return next(iter(_paths(scope, bound)), None)


def _remove(scope: Scope, bound: _Bound) -> None:
    for path in scope.paths(_paths(scope, bound)):
        scope.effects.delete(path)


def _transfer(scope: Scope, bound: _Bound, *, moves: bool) -> None:
    target = _file(bound.get("destination", ["."])[0], scope)
    # With no path, the sources come down the pipeline.
    sources = _paths(scope, bound) if bound.keys() & {"path", "literalpath"} else [None]
    programs.transfer(scope, sources, target, into=programs.is_folder(scope, target), moves=moves)


def _rename(scope: Scope, bound: _Bound) -> None:
    if source := scope.path(_first(scope, bound)):
        name = _file(bound.get("newname", [None])[0], scope)
        target = name and str(source.parent / name.rpartition("/")[2])
        programs.transfer(scope, [str(source)], target, into=False, moves=True)


def _new(scope: Scope, bound: _Bound) -> None:
    name = bound.get("name", [""])[0]
    kind = bound.get("itemtype", ["file"])[0]
    if name is None or kind is None or "\0" in name:
        return
    for path in scope.paths(_file(word, scope) for word in bound.get("path", ["."])):
        if kind.lower().startswith("d"):
            scope.effects.make_folder(path / name)
        else:
            scope.effects.write(path / name)


_CMDLETS = {
    name: cmdlet
    for cmdlet in (
        _Cmdlet(
            "set-content add-content ac clear-content clc out-file tee-object tee",
            ("path",),
            lambda scope, bound: programs.write(scope, _paths(scope, bound)),
        ),
        _Cmdlet("remove-item ri rm del erase rd rmdir", ("path",), _remove),
        _Cmdlet(
            "copy-item cpi cp copy",
            ("path", "destination"),
            lambda scope, bound: _transfer(scope, bound, moves=False),
        ),
        _Cmdlet(
            "move-item mi mv move",
            ("path", "destination"),
            lambda scope, bound: _transfer(scope, bound, moves=True),
        ),
        _Cmdlet("rename-item rni ren", ("path", "newname"), _rename),
        _Cmdlet("new-item ni", ("path",), _new),
        _Cmdlet("set-location sl cd chdir", ("path",), lambda s, bound: s.go(_first(s, bound))),
        _Cmdlet("push-location pushd", ("path",), lambda s, bound: s.push(_first(s, bound))),
        _Cmdlet("pop-location popd", (), lambda scope, _: scope.pop()),
    )
    for name in cmdlet.names.split()
}
