"""Reads an agent's command line, to make of it the one that resumes its conversation.

Each agent lists its options in four texts. A sign after a name says what follows that option:
`=` one value, `?` perhaps one, `*` every word up to the next option, and no sign nothing.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

Use = Literal["kept", "open", "choosing", "once", "unclear"]


class Option(NamedTuple):
    """One option with its values, and what becomes of it on resuming."""

    name: str
    words: list[str]
    use: Use

    @property
    def values(self) -> list[str]:
        joined = self.words[0].removeprefix(self.name).removeprefix("=")
        return [joined, *self.words[1:]] if joined else self.words[1:]


@dataclass(frozen=True, kw_only=True)
class Resuming:
    """How one agent is started again on a conversation."""

    # Takes a conversation's id, and gives the arguments that go after all the others.
    arguments: Callable[[str], list[str]]
    # Settings, which hold for the resumed conversation too.
    kept: str
    # Settings whose value can be any text, JSON or URL, and so can hold a secret.
    open: str = ""
    # A pattern for the values of those that are known to hold none.
    plain_values: str = ""
    # Options that pick or place a conversation. They are kept only until its id is known.
    choosing: str
    # Options that carry a prompt, or that belong to a run which prints and exits.
    once: str
    # The variables that say where it keeps its conversations. They are paths, and no secrets.
    home_variables: tuple[str, ...]
    # It finds a conversation only from the folder that it worked in, which an argument can move.
    needs_its_folder: bool = False

    @cached_property
    def _known(self) -> dict[str, tuple[Use, str]]:
        texts: dict[Use, str] = {
            "kept": self.kept,
            "open": self.open,
            "choosing": self.choosing,
            "once": self.once,
        }
        return {
            entry.rstrip("=?*"): (use, entry[-1])
            for use, text in texts.items()
            for entry in text.split()
        }

    def options(self, arguments: list[str]) -> Iterator[Option]:
        """Yield each option. Any other word is a prompt or a subcommand, and is skipped.

        An unknown option before a plain word is "unclear": that may be its value, or the prompt.
        Any other unknown one is "open".
        """
        rest = list(arguments)
        while rest and (word := rest.pop(0)) != "--":
            name, joined, _ = word.partition("=")
            if word[:2] in self._known and word[2:] and self._known[word[:2]][1] in "=?*":
                name = word[:2]
                joined = word[2:]
            plain = list(takewhile(lambda each: not each.startswith("-"), rest))
            if name in self._known:
                use, sign = self._known[name]
                count = 0 if joined else {"=": 1, "?": len(plain[:1]), "*": len(plain)}.get(sign, 0)
                yield Option(name, [word, *rest[:count]], use)
                del rest[:count]
            elif name.startswith("-") and name.replace("-", "").isalnum():
                # A short option's value can follow its letter at once.
                name = name if name.startswith("--") else name[:2]
                yield Option(name, [word], "unclear" if plain and not joined else "open")
