"""Changes one value in JSON with comments, and no other character. `remove` undoes `append`."""

import json
import re

from server.install.jsonc import NEWLINE, Item, Node, gap

_INDENTED = re.compile(r'[\r\n]([ \t]+)"')


def newline(text: str) -> str:
    return found[0] if (found := NEWLINE.search(text)) else "\n"


def append(text: str, container: Node, key: str | None, value: object) -> str:
    """Add a last item, laid out like its neighbours. A list's item has no key."""
    last = container.items[-1] if container.items else None
    # After any comment, which stays beside what it is about.
    at = _comment_end(text, _gap_start(container, len(container.items)))
    label = "" if key is None else f"{json.dumps(key)}: "
    if last and _is_one_line(text, container):
        added = f" {label}{json.dumps(value)}"
    else:
        outer = _margin(text, container.start)
        margin = _margin(text, last.start) if last else outer + _step(text)
        added = newline(text) + margin + label + _laid_out(text, value, margin)
        if not last and not NEWLINE.search(text, at, container.end):
            added += newline(text) + outer
    if last is None:
        return text[:at] + added + text[at:]
    if last.comma is not None:
        return f"{text[:at]}{added},{text[at:]}"
    return f"{text[: last.node.end]},{text[last.node.end : at]}{added}{text[at:]}"


def replace(text: str, node: Node, value: object) -> str:
    if NEWLINE.search(text, node.start, node.end):
        written = _laid_out(text, value, _margin(text, node.start))
    else:
        written = json.dumps(value)
    return text[: node.start] + written + text[node.end :]


def remove(text: str, container: Node, item: Item) -> str:
    index = container.items.index(item)
    if item.comma is not None:
        text = text[: item.comma] + text[item.comma + 1 :]
    before = list(gap(text, _gap_start(container, index)))
    start = before.pop().start() if before and before[-1][0].isspace() else item.start
    rest = text[item.node.end :]
    if before and before[-1][0].startswith("//") and not NEWLINE.match(rest.lstrip(" \t")):
        # What follows would become part of that comment.
        start = item.start
    text = text[:start] + rest
    if item.comma is None and index and (comma := container.items[index - 1].comma):
        text = text[:comma] + text[comma + 1 :]
    return text


def _gap_start(container: Node, index: int) -> int:
    """The end of the last token before the item with this index."""
    if index == 0:
        return container.start + 1
    previous = container.items[index - 1]
    return previous.node.end if previous.comma is None else previous.comma + 1


def _comment_end(text: str, position: int) -> int:
    """The end of the last comment in the gap that starts here, or else its start."""
    ends = (part.end() for part in gap(text, position) if not part[0].isspace())
    return max(ends, default=position)


def _is_one_line(text: str, container: Node) -> bool:
    first, last = container.items[0], container.items[-1]
    edges = text[container.start : first.start] + text[last.node.end : container.end]
    return not NEWLINE.search(edges)


def _margin(text: str, position: int) -> str:
    line = text[max(text.rfind(end, 0, position) for end in "\r\n") + 1 : position]
    return line.removesuffix(line.lstrip(" \t"))


def _step(text: str) -> str:
    return found[1] if (found := _INDENTED.search(text)) else "  "


def _laid_out(text: str, value: object, margin: str) -> str:
    return json.dumps(value, indent=_step(text)).replace("\n", newline(text) + margin)
