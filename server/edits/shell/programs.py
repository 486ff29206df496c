"""What the programs that we know do to files."""

import re
from collections.abc import Callable, Sequence

from server.edits.shell.options import Arguments, split
from server.edits.shell.scope import Scope, Word

_Words = Sequence[Word]
_AWK_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


def write(scope: Scope, words: _Words) -> None:
    for path in scope.paths(words):
        scope.effects.write(path)


def transfer(scope: Scope, sources: _Words, target: Word, *, into: bool, moves: bool) -> None:
    """Copy or move to the target itself, or `into` it."""
    effects = scope.effects
    place = scope.path(target)
    for word in sources:
        source = scope.path(word)
        is_folder = source is not None and effects.is_folder(source)
        destination = place
        # "a/." stands for what is in the folder.
        if into and not (word or "").endswith("/."):
            destination = place / source.name if place and source else None
        if source and moves:
            effects.delete(source)
        if destination:
            effects.fill(destination)
            if is_folder:
                effects.make_folder(destination)


def is_folder(scope: Scope, word: Word) -> bool:
    path = scope.path(word)
    return path is not None and (str(word).endswith("/") or scope.effects.is_folder(path))


def _copy_or_move(scope: Scope, words: _Words, *, moves: bool) -> None:
    found = split(words, "t target-directory S suffix")
    if folders := found.values("t", "target-directory"):
        transfer(scope, found.operands, folders[-1], into=True, moves=moves)
    elif len(found.operands) > 1:
        *sources, target = found.operands
        into = len(sources) > 1 or is_folder(scope, target)
        into = into and not found.values("T", "no-target-directory")
        transfer(scope, sources, target, into=into, moves=moves)


def _remove(scope: Scope, words: _Words) -> None:
    found = split(words)
    takes_folders = found.values("r", "R", "recursive", "d", "dir")
    for path in scope.paths(found.operands):
        if takes_folders or not scope.effects.is_folder(path) or path.is_symlink():
            scope.effects.delete(path)


def _make_folders(scope: Scope, words: _Words) -> None:
    for path in scope.paths(split(words, "m mode").operands):
        scope.effects.make_folder(path)


def _in_place(scope: Scope, files: _Words, suffix: Word) -> None:
    write(scope, files)
    if suffix and "*" not in suffix:
        write(scope, [file + suffix for file in files if file])


def _files(found: Arguments, *program_options: str) -> list[Word]:
    """The first operand is the program, unless an option gave it."""
    return found.operands if found.values(*program_options) else found.operands[1:]


def _sed(scope: Scope, words: _Words) -> None:
    words = list(words)
    if "-i" in words[:-1]:
        # On macOS the suffix is a word of its own. No sed program is empty or starts with a dot.
        at = words.index("-i")
        if (following := words[at + 1]) is not None and re.fullmatch(r"(\.\w+)?", following):
            words[at : at + 2] = [f"-i{following}"]
    found = split(words, "e expression f file l line-length", attached="i")
    if suffixes := found.values("i", "in-place"):
        _in_place(scope, _files(found, "e", "expression", "f", "file"), suffixes[-1])


def _perl(scope: Scope, words: _Words) -> None:
    found = split(words, "e E I", attached="iMmFxCDdV", options_first=True)
    if suffixes := found.values("i"):
        _in_place(scope, _files(found, "e", "E"), suffixes[-1])


def _ruby(scope: Scope, words: _Words) -> None:
    found = split(words, "e I r C E", attached="iFxWK", options_first=True)
    scope = scope.subshell()
    for folder in found.values("C"):
        scope.go(folder)
    if suffixes := found.values("i"):
        _in_place(scope, _files(found, "e"), suffixes[-1])


def _awk(scope: Scope, words: _Words) -> None:
    valued = "i include f file e source v assign F field-separator l load"
    found = split(words, valued, options_first=True)
    if {"inplace", "inplace.awk"} & set(found.values("i", "include")):
        files = _files(found, "f", "file", "e", "source")
        write(scope, [file for file in files if file and not _AWK_ASSIGNMENT.match(file)])


PROGRAMS: dict[str, Callable[[Scope, _Words], None]] = {
    "awk": _awk,
    "cp": lambda scope, words: _copy_or_move(scope, words, moves=False),
    "gawk": _awk,
    "gsed": _sed,
    "mkdir": _make_folders,
    "mv": lambda scope, words: _copy_or_move(scope, words, moves=True),
    "perl": _perl,
    "rm": _remove,
    "ruby": _ruby,
    "sed": _sed,
    "tee": lambda scope, words: write(scope, split(words).operands),
    "touch": lambda scope, words: write(scope, split(words, "d date r reference t").operands),
    "truncate": lambda scope, words: write(scope, split(words, "s size r reference").operands),
    "unlink": _remove,
}
