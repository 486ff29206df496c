"""Asks the user's own repositories what they ignore and which commit they are at. It only reads."""

import codecs
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from server.turns.store import git
from server.turns.store.git_data import git_folder_of, read_line

_CONFIG_VARIABLES = (
    "HOME",
    "XDG_CONFIG_HOME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
)
Stamp = tuple[int, int, int] | None


def config_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """The part of an environment that says where git's configuration is. It holds no secret."""
    return {name: environment[name] for name in _CONFIG_VARIABLES if name in environment}


def stamp_of(file: Path | str) -> Stamp:
    """A value that changes whenever the file does. None if it cannot be seen."""
    try:
        info = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return info.st_ino, info.st_ctime_ns, info.st_size


def patterns_in(file: Path) -> str:
    """The text of a file of ignore patterns. As in git, an unreadable one has none."""
    try:
        data = file.read_bytes() if file.is_file() else b""
    except OSError:
        return ""
    return os.fsdecode(data.removeprefix(codecs.BOM_UTF8))


class _Sources:
    """The files that an answer was read from, to tell whether it still holds."""

    def __init__(self, files: Iterable[Path]) -> None:
        self._stamps = {file: stamp_of(file) for file in files}

    def are_unchanged(self) -> bool:
        return all(stamp_of(file) == stamp for file, stamp in self._stamps.items())


@dataclass(frozen=True)
class Rules:
    """What a checkout ignores, apart from what its .gitignore files say."""

    # Patterns from the user's configuration and from info/exclude.
    excludes: str
    ignores_case: bool
    # Files that the repository tracks although a pattern matches them.
    tracked: frozenset[str]


class Checkout:
    """A folder as the user's git sees it: a repository's work tree, or a plain folder."""

    def __init__(self, top: Path, environment: Mapping[str, str]) -> None:
        self.top = top
        self._environment = config_variables({**os.environ, **environment})
        self._rules: tuple[_Sources, Rules] | None = None
        self._head: tuple[_Sources, str | None] | None = None

    async def ask(self, *words: str, given: bytes = b"") -> bytes | None:
        """Run a git command that only reads. Return its output, or None if git refuses."""
        return await self._run(git_folder_of(self.top), words, given)

    async def _run(self, data: Path | None, words: Iterable[str], given: bytes) -> bytes | None:
        # Git does not search for another owner's repository, but it reads one that is named.
        # Nothing in it gets to run a program: there is no file monitor, and no fetching.
        environment = {
            **self._environment,
            "GIT_DIR": str(data or os.devnull),
            "GIT_WORK_TREE": str(self.top),
            "GIT_ALLOW_PROTOCOL": "",
        }
        code, output = await git.run(
            self.top, *words, given=given, environment=environment, codes=range(256)
        )
        return None if code else output

    def _folders(self) -> tuple[Path, Path]:
        """Its own git folder, and the one that it shares with the repository's other worktrees."""
        own = git_folder_of(self.top) or self.top / ".git"
        return own, own / read_line(own / "commondir")

    async def head(self) -> str | None:
        """The commit that is checked out, if there is one."""
        if not (self._head and self._head[0].are_unchanged()):
            own, shared = self._folders()
            branch = read_line(own / "HEAD").removeprefix("ref: ")
            tables = [folder / "reftable/tables.list" for folder in (own, shared)]
            files = [self.top / ".git", own / "HEAD", shared / branch, shared / "packed-refs"]
            sources = _Sources([*files, *tables])
            commit = await self.ask("rev-parse", "--quiet", "--verify", "HEAD")
            self._head = sources, commit.decode().strip() if commit else None
        return self._head[1]

    async def rules(self) -> Rules:
        if not (self._rules and self._rules[0].are_unchanged()):
            self._rules = await self._read_rules()
        return self._rules[1]

    async def _read_rules(self) -> tuple[_Sources, Rules]:
        home = Path(self._environment.get("HOME") or Path.home())
        xdg = Path(self._environment.get("XDG_CONFIG_HOME") or home / ".config", "git")
        settings, origins = await self._settings()
        named = settings.get("core.excludesfile", str(xdg / "ignore"))
        own, shared = self._folders()
        files = [home / named[2:] if named[:2] == "~/" else self.top / named]
        files.append(shared / "info/exclude")
        # A configuration file that is missing now may be made later.
        origins += [home / ".gitconfig", xdg / "config"]
        if chosen := self._environment.get("GIT_CONFIG_GLOBAL"):
            origins.append(self.top / chosen)
        sources = _Sources([*files, *origins, own / "index"])
        tracked = await self.ask("ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        return sources, Rules(
            excludes="\n".join(map(patterns_in, files)),
            ignores_case=settings.get("core.ignorecase", "").lower() in ("true", "yes", "on", "1"),
            tracked=frozenset(git.names(tracked or b"")),
        )

    async def _settings(self) -> tuple[dict[str, str], list[Path]]:
        """Git's settings here, and the files that they come from."""
        words = ("config", "--list", "--show-origin", "-z")
        # If the repository's own configuration is broken, the user's still counts.
        rows = git.names(await self.ask(*words) or await self._run(None, words, b"") or b"")
        settings = {key: value for key, _, value in (row.partition("\n") for row in rows[1::2])}
        return settings, [self.top / origin.removeprefix("file:") for origin in set(rows[::2])]
