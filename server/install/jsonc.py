"""Reads a settings file's JSON, and keeps the place of every value so that it can be edited.

`parse` takes comments, trailing commas and a BOM. Most agents take less, and ignore a whole file
that has one of these, so `check` holds a text to one agent's `Grammar`.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NoReturn

from protocol.limits import MESSAGE_DEPTH

_GAP_PART = re.compile(r"[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
NEWLINE = re.compile(r"\r\n?|\n")
_DECODER = json.JSONDecoder()
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]+|\\.)*+"|(/[/*])')


class PlacedError(ValueError):
    """A fault in a text. Its message begins with the line and the column."""

    def __init__(self, text: str, position: int, problem: str) -> None:
        lines = NEWLINE.split(text[:position].removeprefix("\ufeff"))
        super().__init__(f"line {len(lines)}, column {len(lines[-1]) + 1}: {problem}")


@dataclass(frozen=True)
class Grammar:
    """What an agent reads in its settings besides plain JSON."""

    comments: bool = False
    trailing_commas: bool = False
    bom: bool = False


@dataclass(frozen=True)
class Node:
    """A value, with its span in the text. A list or an object also has items."""

    start: int
    end: int
    value: object
    items: list["Item"] = field(default_factory=list)

    def member(self, key: str) -> "Item | None":
        # Of two equal keys the agents read the last.
        return next((item for item in reversed(self.items) if item.key == key), None)


@dataclass(frozen=True)
class Item:
    """An element of a list, or a member of an object from its key on."""

    start: int
    key: str | None
    node: Node
    comma: int | None


def parse(text: str) -> Node | None:
    """Return the text's value, or None if it holds only white space and comments."""
    position = _skip(text, int(text.startswith("\ufeff")))
    if position == len(text):
        return None
    root = _value(text, position, 0)
    if (rest := _skip(text, root.end)) < len(text):
        raise PlacedError(text, rest, "expected the end of the file")
    return root


def check(text: str, grammar: Grammar) -> Node | None:
    """Parse a text as `parse` does, and raise PlacedError at what `grammar` does not allow."""

    def refuse(position: int, what: str) -> NoReturn:
        raise PlacedError(text, position, f"the agent cannot read a file with {what}")

    root = parse(text)
    if text.startswith("\ufeff") and not grammar.bom:
        refuse(0, "a byte order mark")
    for found in () if grammar.comments else _STRING_OR_COMMENT.finditer(text):
        if found[1]:
            refuse(found.start(), "a comment")
    for node in _nodes(root) if root and not grammar.trailing_commas else ():
        if node.items and (comma := node.items[-1].comma):
            refuse(comma, "a trailing comma")
    return root


def _nodes(node: Node) -> Iterator[Node]:
    yield node
    for item in node.items:
        yield from _nodes(item.node)


def gap(text: str, position: int) -> Iterator[re.Match[str]]:
    """Each comment and each run of white space, up to the next token."""
    while part := _GAP_PART.match(text, position):
        yield part
        position = part.end()


def _skip(text: str, position: int) -> int:
    position = max((part.end() for part in gap(text, position)), default=position)
    if text.startswith("/*", position):
        raise PlacedError(text, position, "this comment never ends")
    return position


def _value(text: str, start: int, depth: int) -> Node:
    if text.startswith(("{", "["), start):
        return _container(text, start, depth + 1)
    # Python's decoder takes these, and no agent's does.
    if text.startswith(("NaN", "Infinity", "-Infinity"), start):
        raise PlacedError(text, start, "expected a value")
    try:
        value, end = _DECODER.raw_decode(text, start)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        problem = problem.replace("expecting value", "expected a value")
        raise PlacedError(text, error.pos, problem) from None
    except ValueError:
        raise PlacedError(text, start, "this number is too long") from None
    return Node(start, end, value)


def _container(text: str, start: int, depth: int) -> Node:
    if depth > MESSAGE_DEPTH:
        raise PlacedError(text, start, f"nested past the limit of {MESSAGE_DEPTH} levels")
    keyed = text[start] == "{"
    closer = "}" if keyed else "]"
    items: list[Item] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        if items and items[-1].comma is None:
            raise PlacedError(text, position, f"expected a comma or {closer}")
        key, at = _key(text, position) if keyed else (None, position)
        node = _value(text, at, depth)
        after = _skip(text, node.end)
        comma = after if text.startswith(",", after) else None
        items.append(Item(position, key, node, comma))
        position = after if comma is None else _skip(text, comma + 1)
    value = {i.key: i.node.value for i in items} if keyed else [i.node.value for i in items]
    return Node(start, position + 1, value, items)


def _key(text: str, start: int) -> tuple[str, int]:
    """The key, and where its value starts."""
    if not text.startswith('"', start):
        raise PlacedError(text, start, "expected a key in double quotes")
    key = _value(text, start, 0)
    colon = _skip(text, key.end)
    if not text.startswith(":", colon):
        raise PlacedError(text, colon, "expected a colon")
    return str(key.value), _skip(text, colon + 1)
