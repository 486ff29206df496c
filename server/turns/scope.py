"""Which folder a turn's record covers, and what the user's git ignores there. It only reads."""

import os
from dataclasses import dataclass
from pathlib import Path

from protocol.errors import TurnError
from server.system import paths
from server.turns import git

# Not a repository, or one that git will not open.
_FATAL = 128


def _holds_home(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)


def _top(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


async def root_of(folder: Path) -> Path:
    """The top of the folder's repository, where `git apply` starts its paths; else the folder."""
    top = _top(folder)
    if top is None or top == folder or _holds_home(top):
        return folder
    question = ("check-ignore", "--quiet", "--", f"./{folder.relative_to(top).as_posix()}/")
    code, _ = await git.run(top, *question, codes=(0, 1, _FATAL))
    return top if code == 1 else folder


def check(root: Path) -> None:
    if not root.is_dir():
        raise TurnError(f"{root} is not a folder")
    if _holds_home(root):
        raise TurnError(f"{root} is or holds your home folder")


@dataclass(frozen=True)
class Rules:
    """What the .gitignore files do not say."""

    excludes: str
    # Files that the repository tracks although a pattern matches them.
    tracked: frozenset[str]
    # What they were read from, and the state of each.
    sources: dict[Path, tuple[int, int] | None]

    def are_current(self) -> bool:
        return all(_state(file) == state for file, state in self.sources.items())


def _state(file: Path) -> tuple[int, int] | None:
    return (file.stat().st_ctime_ns, file.stat().st_size) if file.exists() else None


async def _asked(root: Path, *words: str) -> str:
    return os.fsdecode((await git.run(root, *words, codes=(0, 1, _FATAL)))[1])


async def rules_of(root: Path) -> Rules:
    config = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git")
    named = (await _asked(root, "config", "--path", "core.excludesFile")).removesuffix("\n")
    files = [root / named if named else config / "ignore"]
    others = [Path.home() / ".gitconfig", config / "config", root / ".git"]
    is_top = _top(root) == root
    where = ("rev-parse", "--git-path", "info/exclude", "--git-path", "index")
    if is_top and (found := (await _asked(root, *where)).splitlines()):
        files, others[-1] = [*files, root / found[0]], root / found[1]
    sources = {file: _state(file) for file in (*files, *others)}
    listing = ("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
    tracked = (await _asked(root, *listing)).split("\0")[:-1] if is_top else []
    texts = [file.read_text("utf-8-sig", "replace") for file in files if file.is_file()]
    if (state := paths.state_folder().resolve()).is_relative_to(root):
        # Or each snapshot would record the one before it.
        name = state.relative_to(root).as_posix()
        texts.append("/" + "".join(f"\\{c}" if c in "\\*?[ " else c for c in name))
    return Rules("\n".join(texts) + "\n", frozenset(tracked), sources)
