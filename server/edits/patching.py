"""Turns a patch into one edit a file, and reviewed files back into a patch."""

import os
from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import takewhile

from server.edits import hunks
from server.edits.budget import Clock
from server.edits.file_edit import Computed, EditError, FileEdit, Reviewed
from server.edits.hunks import Dialect, bare
from server.edits.patch_syntax import BEGIN, END, MOVE, Section, header, parse
from server.review.line_matcher import LineMatcher
from server.review.text import BOM, with_endings_of, with_lf


def edits(patch: str, dialect: Dialect) -> list[FileEdit]:
    """One edit for each file that the patch names."""
    sections = parse(patch, lenient=dialect.lenient)
    by_file: dict[str, list[Section]] = {}
    for section in sections:
        by_file.setdefault(os.path.normpath(section.name), []).append(section)
        if section.destination and _same(section.destination, section.name):
            section.destination = None
            section.regular = False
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
        fit=partial(_fit, dialect),
    )


def _fit(dialect: Dialect, before: str, after: str) -> str:
    """Codex ends every line that it writes as the file's first line ends."""
    if dialect.endings != "first":
        return after
    return with_endings_of(before, with_lf(after), changed=dialect.ending(dialect.split(before)))


def _compute(sections: list[Section], dialect: Dialect, before: str | None) -> Computed:
    text = before
    exact = len(sections) == 1
    clock = Clock(sections[0].name)
    for section in sections:
        clock.check()
        step = _step(section, dialect, text)
        text = step.text
        exact &= step.exact and (section.regular or not dialect.lenient)
    return Computed(text, exact)


def _step(section: Section, dialect: Dialect, text: str | None) -> Computed:
    if section.verb == "Add":
        if text is not None and not dialect.overwrites:
            raise EditError(f"{section.name} already exists. Update it instead.")
        lines = section.hunks[0].without("-")
        exact = not (dialect.absorbs_blank and lines[-1:] == [""])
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
    edit = file.edit
    before = file.before
    after = file.after
    if after is None:
        return [header("Delete", edit.source or edit.name)]
    # Where the old text was not needed it may be binary, and so cannot be quoted.
    replaces = not edit.reads and dialect.overwrites and (not before or edit.compute(before).text)
    if before is None or replaces:
        return [header("Add", edit.name), *_addition(edit.name, after, dialect)]
    if edit.source and not (before or after):
        # A move needs a hunk, and an empty file has no line to make one of.
        return [header("Delete", edit.source), header("Add", edit.name)]
    move = [MOVE + edit.name] if edit.source else []
    hunk = _rewrite(edit.name, before, after, dialect)
    return [header("Update", edit.source or edit.name), *move, "@@", *hunk]


def _cannot(name: str, cause: str) -> EditError:
    return EditError(f"The patch tool cannot write the reviewed text of {name}: {cause}.")


def _plus(lines: list[str], dialect: Dialect) -> list[str]:
    """These last lines of a file as added lines, so that the tool writes them as they are."""
    sent = [line[:-1] if dialect.endings == "patch" else bare(line) for line in lines]
    if dialect.absorbs_blank and sent[-1:] == [""]:
        sent.append("")
    return ["+" + line for line in sent]


def _addition(name: str, text: str, dialect: Dialect) -> list[str]:
    """The added lines that make up a whole file."""
    if text and not text.endswith("\n"):
        raise _cannot(name, "it would add a final newline")
    if dialect.endings == "patch":
        return _plus(dialect.split(text), dialect)
    if "\r" in text:
        raise _cannot(name, "it would change line endings")
    if text == "\n" and dialect.absorbs_blank:
        raise _cannot(name, "it would drop the only line, which is empty")
    return ["+" + bare(line) for line in dialect.split(text)]


def _rewrite(name: str, before: str, after: str, dialect: Dialect) -> list[str]:
    """One hunk that spans the whole file, and so can match in only one place."""
    if dialect.keeps_bom and before.startswith(BOM):
        if not after.startswith(BOM):
            raise _cannot(name, "it would keep the BOM")
        before = before.removeprefix(BOM)
        after = after.removeprefix(BOM)
    old, new = dialect.split(before), dialect.split(after)
    if dialect.endings == "patch":
        return ["-" + line.removesuffix("\n") for line in old] + _addition(name, after, dialect)
    if dialect.keeps_final_newline and not before and "\r" not in after:
        # An empty file has no final newline to keep, so only an empty last line gives it one.
        return ["+" + line for line in after.split("\n")]
    stays_open = dialect.keeps_final_newline and bare(before) == before
    if after and (bare(after) != after) == stays_open:
        raise _cannot(name, f"it would {'drop the' if stays_open else 'add a'} final newline")
    ending = dialect.ending(old)
    old, new = ([s + ending if s == bare(s) else s for s in side] for side in (old, new))
    if dialect.endings == "first":
        return _keeping_endings(name, old, new, ending)
    if any("\r" in bare(line) for line in (*old, *new)):
        raise _cannot(name, "it refuses a carriage return inside a line")
    if any(bare(line) + ending != line for line in new):
        raise _cannot(name, "it would change line endings")
    # Copilot CLI garbles a hunk that shrinks and whose two sides open with a blank line.
    pairs = zip(map(bare, old[:-1]), map(bare, new[:-1]), strict=False)
    skipped = len(list(takewhile(lambda pair: pair[0] == pair[1] and not pair[0].strip(), pairs)))
    if not any(line.strip() for line in old):
        skipped = 0
    return ["-" + bare(line) for line in old[skipped:]] + _plus(new[skipped:], dialect)


def _keeping_endings(name: str, old: list[str], new: list[str], ending: str) -> list[str]:
    """A hunk in which unchanged lines are context, since only context keeps an unusual ending."""
    mixed = any(bare(line) + ending != line for line in new)
    kept = LineMatcher(None, old, new).get_matching_blocks() if mixed else []
    hunk = []
    removed_to = 0
    added_to = 0
    for in_old, in_new, count in [*kept, (len(old), len(new), 0)]:
        if any(bare(line) + ending != line for line in new[added_to:in_new]):
            raise _cannot(name, "it would change line endings")
        hunk += ["-" + bare(line) for line in old[removed_to:in_old]]
        hunk += ["+" + bare(line) for line in new[added_to:in_new]]
        hunk += [" " + bare(line) for line in old[in_old : in_old + count]]
        removed_to, added_to = in_old + count, in_new + count
    return hunk
