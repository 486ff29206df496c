"""The files that are proposed."""

import itertools
from dataclasses import dataclass

SIZES = (200, 5_000, 50_000)
OLD_MARK = "first_word"
_SUFFIXES = {"Python": "py", "Lua": "lua"}
_numbers = itertools.count()


@dataclass(frozen=True)
class Case:
    lines: int
    kind: str = "text"
    # One line in so many changes.
    every: int = 100

    def __str__(self):
        return f"{self.lines:,} {self.kind}"

    def _line(self, number):
        word = OLD_MARK if number % self.every == 5 else "other_word"
        if self.kind == "Python" and number % 10 == 0:
            return f"def step_{number:07}(value, scale=2.50):\n"
        if self.kind == "Lua":
            edges = {0: f"function _G.step_{number:07}(scaled)\n", 9: "end\n"}
            return edges.get(number % 10, f"  scaled({{ {word} = {number:07} }}, 'abc')\n")
        return f"    {word} = scaled({number:07}, 'abc')\n"

    def sample(self, folder):
        """A new file in `folder`, and a proposal for it with a word that no screen has shown."""
        number = next(_numbers)
        path = folder / f"sample{number}.{_SUFFIXES.get(self.kind, 'txt')}"
        old, mark = "".join(map(self._line, range(self.lines))), f"MARK{number:06}"
        path.write_text(old)
        if self.kind == "rewrite":
            return Sample(path, old, old.replace("scaled", mark), mark, "scaled")
        return Sample(path, old, old.replace(OLD_MARK, mark), mark, OLD_MARK)


@dataclass(frozen=True)
class Sample:
    path: object
    old: str
    new: str
    mark: str
    replaced: str
