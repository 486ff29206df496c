"""A command's text, and tree-sitter's trees of it."""

from tree_sitter import Language, Node, Parser

from server.edits.shell.effects import Effects

# The bash grammar looks code points up in C's tables of bytes, which can crash the process.
# No syntax lies outside ASCII, so the parser gets a letter for each such byte.
_ASCII = bytes(byte if 0 < byte < 128 else ord("x") for byte in range(256))
# The parser is fed this much at a time, so that other threads get to run in between.
_PIECE = 4096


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
        def read(offset: int, _: object) -> bytes:
            return b"" if self._effects.is_late() else bytes(self.masked[offset : offset + _PIECE])

        tree = Parser(self._language).parse(read)
        # The tree of a text that was cut short could name the wrong files.
        self._effects.check_time()
        return tree.root_node

    def between(self, start: int, end: int) -> str:
        return self._bytes[start:end].decode(errors="replace")

    def text(self, node: Node) -> str:
        return self.between(node.start_byte, node.end_byte)
