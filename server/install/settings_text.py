"""Puts our entries into the text of an agent's settings, and takes them out again."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from server.install import jsonc, jsonc_editing
from server.install.jsonc import Item, Node, PlacedError
from server.install.wiring import SIGNATURE, Entry, Setting

Keys = tuple[str, ...]
_KINDS: dict[type, str] = {dict: "an object", list: "a list", bool: "true or false", str: "text"}


@dataclass(frozen=True)
class _Ours:
    keys: Keys
    container: Node
    item: Item
    # The person has put a hook of their own into our entry, and this is only our part of it.
    is_part: bool = False


def has_ours(text: str, parts: Sequence[Entry | Setting]) -> bool:
    return any(_find_ours(text, parts))


def lacking(text: str, parts: Sequence[Entry | Setting]) -> list[str]:
    """Name the events for which the text has no entry of ours, or one for only some tools."""
    present = {ours.keys: ours.item.node for ours in _find_ours(text, parts)}
    events = []
    for keys in (part.keys for part in parts if isinstance(part, Entry)):
        if keys not in present:
            events.append(keys[-1])
        elif present[keys].member("matcher"):
            events.append(f"{keys[-1]} for every tool")
    return events


def empty_places(text: str, parts: Sequence[Entry | Setting]) -> dict[Keys, str]:
    """Find the empty lists and objects that our parts would go into, with the text of each."""
    if (root := jsonc.parse(text)) is None:
        return {}
    reached = (_descend(text, root, part.keys) for part in parts)
    return {
        keys: text[node.start : node.end]
        for keys, node in reached
        if isinstance(node.value, dict | list) and not node.items
    }


def with_ours(text: str, parts: Sequence[Entry | Setting], were_empty: Mapping[Keys, str]) -> str:
    """Return the text with exactly these parts of ours in it. Outdated entries are replaced."""
    if jsonc.parse(text) is None:
        end = jsonc_editing.newline(text)
        text += (end if text.rpartition(end)[2].strip("\ufeff") else "") + "{}" + end
    while stale := _first_stale(text, parts):
        missing = _missing(text, parts)
        successor = next((entry for entry in missing if entry.keys == stale.keys), None)
        if successor and not stale.is_part:
            # In the same place: the person may have ordered their hooks around it.
            text = jsonc_editing.replace(text, stale.item.node, successor.value)
        else:
            text = _remove(text, stale, were_empty)
    missing = _missing(text, parts)
    for part in parts:
        if isinstance(part, Setting) or part in missing:
            text = _add(text, part)
    return text


def without_ours(
    text: str, parts: Sequence[Entry | Setting], were_empty: Mapping[Keys, str]
) -> str:
    """Return the text without our entries. `were_empty` is what `empty_places` found before."""
    while ours := next(_find_ours(text, parts), None):
        text = _remove(text, ours, were_empty)
    return text


def _root(text: str) -> Node:
    root = jsonc.parse(text)
    assert root is not None
    return root


def _expect(text: str, node: Node, keys: Keys, kind: type) -> None:
    if type(node.value) is not kind:
        name = ".".join(keys) or "the whole file"
        raise PlacedError(text, node.start, f"{name} must be {_KINDS.get(kind, 'a number')}")


def _descend(text: str, node: Node, keys: Keys) -> tuple[Keys, Node]:
    """Follow `keys` as far as they exist. Return those that do, and the value that they reach."""
    for depth, key in enumerate(keys):
        _expect(text, node, keys[:depth], dict)
        if (member := node.member(key)) is None:
            return keys[:depth], node
        node = member.node
    return keys, node


def _add(text: str, part: Entry | Setting) -> str:
    keys, node = _descend(text, _root(text), part.keys)
    if keys != part.keys:
        first, *rest = part.keys[len(keys) :]
        value = [part.value] if isinstance(part, Entry) else part.value
        for key in reversed(rest):
            value = {key: value}
        return jsonc_editing.append(text, node, first, value)
    if isinstance(part, Entry):
        _expect(text, node, keys, list)
        return jsonc_editing.append(text, node, None, part.value)
    _expect(text, node, keys, type(part.value))
    return text if node.value == part.value else jsonc_editing.replace(text, node, part.value)


def _is_marked(node: Node) -> bool:
    return SIGNATURE in json.dumps(node.value)


def _find_ours(text: str, parts: Sequence[Entry | Setting]) -> Iterator[_Ours]:
    """Find our entries under every event, since stored wiring may use others than `parts`."""
    if (root := jsonc.parse(text)) is None:
        return
    for section in sorted({part.keys[0] for part in parts if isinstance(part, Entry)}):
        if member := root.member(section):
            yield from _ours_under(member.node, (section,))


def _ours_under(node: Node, keys: Keys) -> Iterator[_Ours]:
    for item in node.items:
        if item.key is not None:
            if node.member(item.key) is item:
                yield from _ours_under(item.node, (*keys, item.key))
        elif _is_marked(item.node):
            yield from list(_shared(item.node, keys)) or [_Ours(keys, node, item)]


def _shared(entry: Node, keys: Keys) -> Iterator[_Ours]:
    """Find our hooks in an entry that also holds one of the person's."""
    for member in entry.items:
        hooks = [
            each for each in member.node.items if each.key is None and type(each.node.value) is dict
        ]
        marked = [hook for hook in hooks if _is_marked(hook.node)]
        if len(marked) < len(hooks):
            yield from (_Ours(keys, member.node, hook, is_part=True) for hook in marked)


def _is(ours: _Ours, entry: Entry) -> bool:
    # Through JSON, where a tuple is a list.
    wanted = json.loads(json.dumps(entry.value))
    return not ours.is_part and (ours.keys, ours.item.node.value) == (entry.keys, wanted)


def _first_stale(text: str, parts: Sequence[Entry | Setting]) -> _Ours | None:
    unmet = [part for part in parts if isinstance(part, Entry)]
    for ours in _find_ours(text, parts):
        if (entry := next((each for each in unmet if _is(ours, each)), None)) is None:
            return ours
        unmet.remove(entry)
    return None


def _missing(text: str, parts: Sequence[Entry | Setting]) -> list[Entry]:
    present = list(_find_ours(text, parts))
    entries = (part for part in parts if isinstance(part, Entry))
    return [entry for entry in entries if not any(_is(ours, entry) for ours in present)]


def _remove(text: str, ours: _Ours, were_empty: Mapping[Keys, str]) -> str:
    """Remove an entry, and then each container that held nothing else."""
    text = jsonc_editing.remove(text, ours.container, ours.item)
    for depth in range(len(ours.keys), -1, -1):
        keys = ours.keys[:depth]
        node = _descend(text, _root(text), keys)[1]
        solid = "".join(text[node.start : node.end].split())
        if keys in were_empty and solid == "".join(were_empty[keys].split()):
            return text[: node.start] + were_empty[keys] + text[node.end :]
        if not keys or solid not in ("{}", "[]"):
            break
        parent = _descend(text, _root(text), keys[:-1])[1]
        member = next(item for item in parent.items if item.node.start == node.start)
        text = jsonc_editing.remove(text, parent, member)
    return text
