"""Reads JSON with comments and trailing commas, and keeps the place of every value."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from protocol.limits import MESSAGE_DEPTH

_GAP_PART = re.compile(r"[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
NEWLINE = re.compile(r"\r\n?|\n")
_DECODER = json.JSONDecoder()


class PlacedError(ValueError):
    def __init__(self, text: str, position: int, problem: str) -> None:
        lines = NEWLINE.split(text[:position].removeprefix("\ufeff"))
        super().__init__(f"line {len(lines)}, column {len(lines[-1]) + 1}: {problem}")


@dataclass(frozen=True)
class Node:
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
    """None for a text that holds no value."""
    position = _skip(text, int(text.startswith("\ufeff")))
    if position == len(text):
        return None
    root = _value(text, position, 0)
    if (rest := _skip(text, root.end)) < len(text):
        raise PlacedError(text, rest, "expected the end of the file")
    return root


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
