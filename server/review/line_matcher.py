"""The patience diff that everything in Python uses, made to give a result for any two texts."""

from collections.abc import Sequence
from difflib import Match, SequenceMatcher

from patiencediff import PatienceSequenceMatcher, unique_lcs

# What the library raises past ten levels of recursion. The first cannot be imported, and is no
# Exception, so it would pass every handler.
_TOO_DEEP = ("PanicException", "MaxRecursionDepth")


class LineMatcher(SequenceMatcher[str]):
    """Matches two texts' lines. Where repeats nest too deeply, only unique lines match."""

    def set_seqs(self, a: Sequence[str], b: Sequence[str]) -> None:
        """Keep the lines, without the index that difflib builds for its own matching."""
        self.a = a
        self.b = b
        self.opcodes = None

    def get_matching_blocks(self) -> list[Match]:
        try:
            return PatienceSequenceMatcher(None, self.a, self.b).get_matching_blocks()
        except BaseException as error:
            if type(error).__name__ not in _TOO_DEEP:
                raise
        blocks: list[Match] = []
        for a, b in unique_lcs(self.a, self.b):
            if blocks and a - blocks[-1].a == b - blocks[-1].b == blocks[-1].size:
                blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + 1)
            else:
                blocks.append(Match(a, b, 1))
        return [*blocks, Match(len(self.a), len(self.b), 0)]
