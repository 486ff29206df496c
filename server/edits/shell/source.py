"""A command's text, and tree-sitter's trees of it."""

import re
from itertools import islice

from tree_sitter import Language, Node, Parser

from server.edits.shell.effects import Effects

# The bash grammar looks code points up in C's tables of bytes, which can crash the process.
# No syntax lies outside ASCII, so the parser gets a letter for each such byte.
_ASCII = bytes(byte if 0 < byte < 128 else ord("x") for byte in range(256))
# The parser is fed this much at a time, so that other threads get to run in between.
_PIECE = 256
# At a syntax error, the bash grammar takes memory by the square of a pipeline's length. So the
# parser gets this many bars, and for later ones the nearest operator that has none.
_MOST_BARS = 300
_WITHOUT_BARS = {b"||": b"&&", b"|&": b"; ", b">|": b"> ", b"|": b";"}


def _with_few_bars(text: bytearray) -> bytearray:
    if (first := next(islice(re.finditer(rb"\|\|?", text), _MOST_BARS, None), None)) is None:
        return text
    # The operator may be `>|`.
    start = first.start() - text.endswith(b">", 0, first.start())
    rest = text[start:]
    for operator, stand_in in _WITHOUT_BARS.items():
        rest = rest.replace(operator, stand_in)
    return text[:start] + rest


class Source:
    """A command's text, with a copy for the parser in which troublesome parts can be masked."""

    def __init__(self, text: str, language: Language, effects: Effects) -> None:
        self._bytes = text.encode(errors="replace")
        self._language = language
        self._effects = effects
        # What the parser reads. A mask hides what a grammar gets wrong, and moves nothing.
        self.masked = bytearray(self._bytes.translate(_ASCII))

    def mask(self, start: int, end: int, stand_in: bytes = b"") -> None:
        self.masked[start:end] = stand_in.ljust(end - start)

    def parse(self) -> Node:
        text = _with_few_bars(self.masked)

        def read(offset: int, _: object) -> bytes:
            return b"" if self._effects.is_late() else bytes(text[offset : offset + _PIECE])

        tree = Parser(self._language).parse(read)
        # The tree of a text that was cut short could name the wrong files.
        self._effects.check_time()
        return tree.root_node

    def between(self, start: int, end: int) -> str:
        return self._bytes[start:end].decode(errors="replace")

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)
