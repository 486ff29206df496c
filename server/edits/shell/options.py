"""Splits a program's arguments. Unlike getopt, it needs to know only the options with values."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from protocol.limits import NAME_CHARACTERS
from server.edits.shell.scope import Word


@dataclass(frozen=True)
class Arguments:
    """A program's options and operands."""

    # By name, without dashes.
    options: list[tuple[str, Word]] = field(default_factory=list)
    operands: list[Word] = field(default_factory=list)

    def values(self, *names: str) -> list[Word]:
        """One for each use of the option; "" where it had no value."""
        return [value for name, value in self.options if name in names]


def split(
    words: Sequence[Word], valued: str = "", *, attached: str = "", options_first: bool = False
) -> Arguments:
    """Split words into options and operands.

    `valued` names the options that take a value, with spaces between. A letter in `attached` takes
    only the rest of its own word. With `options_first`, the first operand ends the options.
    """
    found = Arguments()
    rest = deque(words)
    names = valued.split()
    while rest and (word := rest.popleft()) != "--":
        if word is None or not word.startswith("-") or not 1 < len(word) <= NAME_CHARACTERS:
            found.operands.append(word)
            if options_first:
                break
        elif word.startswith("--"):
            name, joined, value = word[2:].partition("=")
            takes_next = name in names and not joined and rest
            found.options.append((name, rest.popleft() if takes_next else value))
        else:
            found.options.extend(_letters(word, rest, names, attached))
    found.operands.extend(rest)
    return found


def _letters(
    word: str, rest: deque[Word], valued: Collection[str], attached: str
) -> list[tuple[str, Word]]:
    options: list[tuple[str, Word]] = []
    for after, letter in enumerate(word[1:], 2):
        if letter in attached or letter in valued:
            takes_next = letter in valued and after == len(word) and rest
            return [*options, (letter, rest.popleft() if takes_next else word[after:])]
        options.append((letter, ""))
    return options
