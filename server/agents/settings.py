"""Reads an agent's own settings, to see what they say about hooks. It never writes them."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from server.install import jsonc
from server.install.wiring import SIGNATURE


def project_folders(folder: Path) -> list[Path]:
    """Return the folders whose settings count here: this one, and its repository's root."""
    roots = (each for each in (folder, *folder.parents) if (each / ".git").exists())
    return list(dict.fromkeys([folder, next(roots, folder)]))


class Settings:
    """Several files' settings, of which an earlier one outranks a later one."""

    def __init__(self, grammar: jsonc.Grammar, sources: Iterable[Path | tuple[str, str]]) -> None:
        """Each source is a file, or a name and a text."""
        self._layers: list[tuple[str, object]] = []
        for source in sources:
            try:
                name, text = source if isinstance(source, tuple) else _read(source)
                root = jsonc.check(text, grammar)
            except (OSError, ValueError):
                # What is missing or unreadable sets nothing for the agent either.
                continue
            self._layers.append((name, root and root.value))

    def each(self, *keys: str) -> Iterator[tuple[str, Any]]:
        """Yield every source that has a value under these keys, with that value."""
        for name, value in self._layers:
            for key in keys:
                value = value.get(key) if isinstance(value, dict) else None
            if value is not None:
                yield name, value

    def source_of(self, value: bool, *keys: str) -> str | None:
        """Return the source whose setting counts, if it sets this value."""
        name, found = next(self.each(*keys), (None, None))
        return name if found is value else None

    def has_other_hook(self, event: str, tool: str) -> bool:
        """Return whether a hook that is not ours runs for this event and tool."""
        lists = (groups for _, groups in self.each("hooks", event) if isinstance(groups, list))
        return any(_is_another(group, tool) for groups in lists for group in groups)


def _read(file: Path) -> tuple[str, str]:
    return str(file), file.read_text(encoding="utf-8")


def _is_another(group: object, tool: str) -> bool:
    if not (isinstance(group, dict) and isinstance(hooks := group.get("hooks"), list)):
        return False
    matcher = str(group.get("matcher") or "")
    try:
        # A matcher is a pattern, or a list such as "Edit, Write".
        matches = tool in re.split(r"[\s,|]+", matcher) or re.search(matcher, tool) is not None
    except re.error:
        # "*" means every tool. Any other pattern that Python cannot read might match too.
        matches = True
    return matches and any(SIGNATURE not in json.dumps(hook) for hook in hooks)
