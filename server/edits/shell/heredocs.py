"""Hides heredocs from the grammar, which misreads the rest of a line such as `cat <<E >a | b`."""

import re

from tree_sitter import Node

from server.edits.shell.source import Source

_OPERATOR = re.compile(rb"""<<(?<!<<<)(-?)[ \t]*((?:'[^'\n]*'|"[^"\n]*"|\\.|[^\s'"\\;&|<>()])++)""")
_REST_OF_LINE = re.compile(
    rb"""(?:'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|[ \t]#[^\n]*|[^\n])*+\n""", re.DOTALL
)


def hide(source: Source) -> dict[int, str]:
    """Turn each heredoc into a plain input redirection. Return their bodies by their places."""
    bodies: dict[int, str] = {}
    root = None
    position = 0
    while operator := _OPERATOR.search(source.masked, position):
        start, position = operator.span()
        root = root or source.parse()
        node = root.descendant_for_byte_range(start, start + 2)
        # Elsewhere it is part of a string, a comment or a shift.
        if node and node.type in ("<<", "<<-") and _opens_heredoc(node):
            if line := _REST_OF_LINE.match(source.masked, position):
                bodies[start] = _hide_body(source, operator, line.end())
            source.mask(start, position, b"<_")
            # After a line that it misread, the grammar may have taken a body for commands.
            root = None if root.has_error else root
    return bodies


def _opens_heredoc(operator: Node) -> bool:
    return operator.parent is not None and operator.parent.type != "binary_expression"


def _hide_body(source: Source, operator: re.Match[bytes], start: int) -> str:
    delimiter = re.escape(re.sub(rb"""['"\\]""", b"", operator[2]))
    # A pattern that opens with a plain character is found many times as fast as one with `^`.
    closer = re.compile(rb"\n%s%s$" % (rb"\t*" if operator[1] else b"", delimiter), re.MULTILINE)
    found = closer.search(source.masked, start - 1)
    body_end, end = (found.start() + 1, found.end()) if found else (len(source.masked),) * 2
    source.mask(start, end)
    return source.between(start, body_end)
