"""What the edit tools of each major version write, and the input that makes them write a text."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from protocol.base import CamelModel, PathText, Text
from protocol.jsonrpc import parse_params
from server.agents.integration import Variables
from server.agents.javascript import resolved
from server.edits import patching, replacing
from server.edits.file_edit import Computed, EditError, FileEdit, Reviewed
from server.edits.hunks import Dialect
from server.edits.matching import Matching, Replacement
from server.review.text import BOM, Form, with_endings_of

# Version 1 has the first, and version 2 the second.
_PATCH_TOOLS = ("apply_patch", "patch")
NAMES = ("edit", "write", *_PATCH_TOOLS)
# How each version's edit tool finds the text to replace, and what it does to the rest of the file.
MATCHING = Matching(spacing=True, typos=True, mixed="CRLF", expands_dollars=True)
MATCHING_2 = Matching(typography=True, creates=False)
# How both read a patch.
DIALECT = Dialect(lenient=True, absorbs_blank=True, keeps_bom=True, endings="patch")
# Version 2 takes memory for every pair of an old and a new line that it is given.
_MOST_QUOTED_LINES = 2000


class _File1(CamelModel):
    file_path: PathText


class _File2(CamelModel):
    path: PathText


class _Edit(CamelModel):
    old_string: Text
    new_string: Text
    replace_all: bool = False


class _Write(CamelModel):
    content: Text


class _Patch(CamelModel):
    patch_text: Text


def edits(major: int, tool: str, args: Any, variables: Variables) -> list[FileEdit]:
    if tool in _PATCH_TOOLS:
        return patching.edits(parse_params(_Patch, args, tool).patch_text, DIALECT)
    if major == 1:
        name = parse_params(_File1, args, tool).file_path
    else:
        name = resolved(parse_params(_File2, args, tool).path, variables)
    if tool == "write":
        content = parse_params(_Write, args, tool).content
        return [FileEdit(name, lambda old: _written(old, content), reads=False)]
    edit = parse_params(_Edit, args, tool)
    step = Replacement(edit.old_string, edit.new_string, edit.replace_all)
    if major == 1:
        return [replacing.replace(name, [step], MATCHING)]
    return [FileEdit(name, partial(_edited_by_2, name, step))]


def exactly(edit: FileEdit) -> FileEdit:
    """Refuse a loose match. OpenCode might match otherwise, and takes no new input once it asks."""

    def compute(text: str | None) -> Computed:
        if not (computed := edit.compute(text)).exact:
            raise EditError(
                f"It fits {edit.name} only loosely. Read the file, and quote it exactly."
            )
        return computed

    return replace(edit, compute=compute)


def explicit(major: int, tool: str, files: Sequence[Reviewed]) -> dict[str, object]:
    """Return the `args` that write exactly the reviewed text, and their `tool` if it is another."""
    if tool in _PATCH_TOOLS:
        patch = patching.explicit(files, DIALECT)
        # Version 2 drops one CR from the end of each line of a patch.
        return {"args": {"patchText": patch if major == 1 else patch.replace("\r\n", "\r\r\n")}}
    name = files[0].edit.name
    before = files[0].before
    after = files[0].after or ""
    if tool == "edit" and after == (before or ""):
        # OpenCode would fail the call, and a failed call carries no note.
        raise EditError(f"it leaves {name} as it is.")
    if tool == "edit" and major == 1:
        return _replacing(replacing.explicit(name, before, after, MATCHING))
    # An edit is better than a write: OpenCode shows its diff, and it fails if the file has changed.
    if tool == "edit" and _is_plain(before or "") and _is_plain(after):
        with suppress(EditError):
            return _replacing(replacing.explicit(name, before, after, MATCHING_2))
    if _written(before, after).text != after:
        raise EditError(f"it would keep the BOM of {name}.")
    return {"args": {"content": after}, **({"tool": "write"} if tool == "edit" else {})}


def _replacing(step: Replacement) -> dict[str, object]:
    return {"args": {"oldString": step.old, "newString": step.new, "replaceAll": False}}


def _is_plain(text: str) -> bool:
    """Whether a text is short, and has LF alone or CRLF alone."""
    lines = text.count("\n")
    return lines <= _MOST_QUOTED_LINES and text.count("\r") == text.count("\r\n") in (0, lines)


def _written(old: str | None, content: str) -> Computed:
    keeps_bom = (old or "").startswith(BOM) and not content.startswith(BOM)
    return Computed(BOM + content if keeps_bom else content)


def _edited_by_2(name: str, step: Replacement, text: str | None) -> Computed:
    """In a file that mixes endings, a line keeps the ending of the one that it replaces."""
    if text and step.old != step.new and step.old.replace("\r", "") == step.new.replace("\r", ""):
        # Such an edit changes line endings, and is made on the very bytes.
        if not step.old or not (count := text.count(step.old)) or (count > 1 and not step.every):
            raise EditError(f"The text to replace is not in {name} once, with these line endings.")
        return Computed(text.replace(step.old, step.new), exact=False)
    compute = replacing.replace(name, [step], MATCHING_2).compute
    if text is None or Form.of(text).endings != "mixed":
        computed = compute(text)
        return replace(computed, exact=computed.exact and BOM not in step.old + step.new)
    computed = compute(text.replace("\r\n", "\n"))
    return Computed(with_endings_of(text, computed.text or ""), exact=False)
