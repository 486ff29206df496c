"""Decides which folder a turn's record covers. It only reads."""

import os
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from protocol.errors import TurnError
from server.turns.store.checkouts import Checkout, patterns_in
from server.turns.store.git_data import GitData


def _holds_home(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)


def _top(folder: Path) -> Path | None:
    return next(
        (each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None
    )


async def root_of(folder: Path, environment: Mapping[str, str]) -> Path:
    """The workspace of an agent that works in this folder, with this environment.

    That is the top of its repository, where `git apply` starts its paths. It is the folder itself
    if it is in no repository, if the repository ignores it, or if the repository holds the home.
    """
    top = _top(folder)
    if top is None or top == folder or _holds_home(top):
        return folder
    checkout = Checkout(top, environment)
    name = f"./{folder.relative_to(top).as_posix()}/"
    is_ignored = await checkout.ask("check-ignore", "--", name) is not None
    return folder if is_ignored else top


def check(root: Path) -> None:
    """Raise TurnError if this folder must not be recorded."""
    if not root.is_dir():
        raise TurnError(f"{root} is not a folder")
    if _holds_home(root):
        raise TurnError(f"{root} is or holds your home folder")
    if not os.path.lexists(root / ".git") and GitData(root).holds(root.parent):
        raise TurnError(f"{root} is in git's own data")


def enclosing(root: Path) -> Path | None:
    """The top of the repository that a workspace lies in without being its top."""
    return top if (top := _top(root)) != root else None


def inherited_patterns(root: Path, top: Path, excludes: str) -> str:
    """What the repository at `top` ignores in `root`, as patterns that start at `root`.

    Git would ignore all of an ignored folder. An agent that works there gets a record all the
    same, so only the patterns that pick out some of its files are kept.
    """
    folders = [folder for folder in reversed(root.parents) if folder.is_relative_to(top)]
    texts = [(top, excludes), *((each, patterns_in(each / ".gitignore")) for each in folders)]
    patterns = [
        moved
        for folder, text in texts
        for line in text.replace("\r\n", "\n").split("\n")
        for moved in _moved_down(line, root.relative_to(folder).parts)
    ]
    return "\n".join(patterns)


def _moved_down(line: str, steps: Sequence[str]) -> Iterator[str]:
    """The patterns that mean, some folders further down, what this line means where it is."""
    if not line.strip() or line.startswith("#"):
        return
    pattern = line.removeprefix("!").rstrip(" ")
    body = pattern.rstrip("/")
    # A pattern with no slash before its end matches at any depth.
    parts = body.removeprefix("/").split("/") if "/" in body else ["**", body]
    for rest in _remainders(parts, steps):
        if any(part.strip("*") for part in rest):
            yield "!" * line.startswith("!") + "/" + "/".join(rest) + pattern[len(body) :]


def _remainders(parts: Sequence[str], steps: Sequence[str]) -> Iterator[Sequence[str]]:
    """What can be left of a pattern's parts once they have matched these folders."""
    if not steps:
        yield parts
    elif parts and parts[0] == "**":
        yield from _remainders(parts, steps[1:])
        yield from _remainders(parts[1:], steps)
    elif parts and fnmatchcase(steps[0], parts[0]):
        yield from _remainders(parts[1:], steps[1:])
