"""Turns a patch into one edit a file, and reviewed files back into a patch."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial

from patiencediff import PatienceSequenceMatcher

from server.agents import hunks
from server.agents.edits import Computed, EditError, FileEdit, Reviewed
from server.agents.hunks import Dialect
from server.agents.patch_syntax import BEGIN, END, MOVE, Section, header, parse
from server.review.text import BOM, Form

CODEX = Dialect()
COPILOT = Dialect(
    lenient=True, reindents=True, inserts_at_anchor=True, overwrites=False, keeps_final_newline=True
)
OPENCODE = Dialect(lenient=True, literal=True)


def edits(patch: str, dialect: Dialect) -> list[FileEdit]:
    sections = parse(patch, lenient=dialect.lenient)
    by_file: dict[str, list[Section]] = {}
    for section in sections:
        by_file.setdefault(os.path.normpath(section.name), []).append(section)
        if section.destination and _same(section.destination, section.name):
            section.destination, section.regular = None, False
    ends = [name for each in sections for name in (each.name, each.destination) if name]
    uses = Counter(map(os.path.normpath, ends))
    for section in sections:
        for name in filter(None, (section.name, section.destination)):
            if uses[os.path.normpath(name)] > 1 and (section.destination or not dialect.lenient):
                raise EditError(f"The patch names {name} more than once. Give it one section.")
    return [_edit(each, dialect) for each in by_file.values()]


def _same(a: str, b: str) -> bool:
    return os.path.normpath(a) == os.path.normpath(b)


def _edit(sections: list[Section], dialect: Dialect) -> FileEdit:
    first = sections[0]
    return FileEdit(
        first.destination or first.name,
        partial(_compute, sections, dialect),
        source=first.name if first.destination else None,
        reads=first.verb == "Update" or len(sections) > 1,
    )


def _compute(sections: list[Section], dialect: Dialect, before: str | None) -> Computed:
    text, exact = before, len(sections) == 1
    for section in sections:
        step = _step(section, dialect, text)
        text, exact = step.text, exact and step.exact and (section.regular or not dialect.lenient)
    return Computed(text, exact)


def _step(section: Section, dialect: Dialect, text: str | None) -> Computed:
    if section.verb == "Add":
        if text is not None and not dialect.overwrites:
            raise EditError(f"{section.name} already exists. Update it instead.")
        lines = section.hunks[0].without("-")
        exact = not dialect.lenient or lines[-1:] != [""]
        return Computed("".join(line + "\n" for line in lines), exact)
    if text is None:
        raise EditError(f"{section.name} does not exist.")
    if section.verb == "Delete":
        return Computed(None)
    return hunks.apply(section.name, text, section.hunks, dialect)


def explicit(files: Sequence[Reviewed], dialect: Dialect) -> str:
    """A patch that leaves the agent nothing to guess, and gives exactly each file's `after`."""
    lines = [line for file in files for line in _section(file, dialect)]
    return "\n".join([BEGIN, *lines, END, ""])


def _section(file: Reviewed, dialect: Dialect) -> list[str]:
    edit, before, after = file.edit, file.before, file.after
    if after is None:
        return [header("Delete", edit.source or edit.name)]
    # Where the old text was not needed it may be binary, and so cannot be quoted.
    replaces = not edit.reads and dialect.overwrites and (not before or edit.compute(before).text)
    if before is None or replaces:
        return [header("Add", edit.name), *_addition(edit.name, after, dialect)]
    move = [MOVE + edit.name] if edit.source else []
    hunk = _rewrite(edit.name, before, after, dialect)
    return [header("Update", edit.source or edit.name), *move, "@@", *hunk]


def _cannot(name: str, cause: str) -> EditError:
    return EditError(f"The patch tool cannot write the reviewed text of {name}: {cause}.")


def _addition(name: str, text: str, dialect: Dialect) -> list[str]:
    if text and not text.endswith("\n"):
        raise _cannot(name, "it would add a final newline")
    if dialect.literal:
        lines = [line[:-1] for line in hunks.split(text)]
        return ["+" + line for line in lines + [""] * (lines[-1:] == [""])]
    if "\r\n" in text:
        raise _cannot(name, "it would change line endings")
    return ["+" + hunks.bare(line) for line in hunks.split(text)]


def _rewrite(name: str, before: str, after: str, dialect: Dialect) -> list[str]:
    """One hunk that spans the whole file, and so can match in only one place."""
    if dialect.literal:
        if before.startswith(BOM) and not after.startswith(BOM):
            raise _cannot(name, "it would keep the BOM")
        bom = BOM if before.startswith(BOM) else ""
        removed = ["-" + line.removesuffix("\n") for line in hunks.split(before.removeprefix(bom))]
        return removed + _addition(name, after.removeprefix(bom), dialect)
    old, new = hunks.split(before), hunks.split(after)
    ending = hunks.ending(old)
    stays_open = dialect.keeps_final_newline and Form.of(before).final_newline is False
    if after and after.endswith("\n") == stays_open:
        raise _cannot(name, f"it would {'drop the' if stays_open else 'add a'} final newline")
    old, new = ([s if s.endswith("\n") else s + ending for s in side] for side in (old, new))
    # Only as context does a line keep an ending that is not the file's usual one.
    mixed = Form.of(before).endings == "mixed"
    kept = PatienceSequenceMatcher(None, old, new).get_matching_blocks() if mixed else []
    hunk, removed_to, added_to = [], 0, 0
    for in_old, in_new, count in [*kept, (len(old), len(new), 0)]:
        if any(hunks.bare(line) + ending != line for line in new[added_to:in_new]):
            raise _cannot(name, "it would change line endings")
        hunk += ["-" + hunks.bare(line) for line in old[removed_to:in_old]]
        hunk += ["+" + hunks.bare(line) for line in new[added_to:in_new]]
        hunk += [" " + hunks.bare(line) for line in old[in_old : in_old + count]]
        removed_to, added_to = in_old + count, in_new + count
    return hunk
