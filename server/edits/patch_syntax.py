"""Reads the `*** Begin Patch` format that OpenAI's models write."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from server.edits.budget import check_lines
from server.edits.file_edit import EditError

BEGIN = "*** Begin Patch"
END = "*** End Patch"
MOVE = "*** Move to: "
_END_OF_FILE = "*** End of File"
Verb = Literal["Add", "Delete", "Update"]
_VERBS: tuple[Verb, ...] = ("Add", "Delete", "Update")


@dataclass
class Hunk:
    """One run of changed lines with their context."""

    # The text of its @@ lines, which are sought one after another before the hunk itself.
    anchors: list[str] = field(default_factory=list)
    # Each starts with a space, "-" or "+".
    lines: list[str] = field(default_factory=list, repr=False)
    # It was followed by `*** End of File`.
    at_end: bool = False

    def without(self, sign: str) -> list[str]:
        """The old lines if `sign` is "+", and the new ones if it is "-"."""
        return [line[1:] for line in self.lines if line[0] != sign]


@dataclass
class Section:
    """What a patch says about one file. An added file's lines are its only hunk."""

    verb: Verb
    name: str
    destination: str | None = None
    hunks: list[Hunk] = field(default_factory=list)
    # False where it is written in a way that the agents read differently.
    regular: bool = True


def header(verb: Verb, name: str) -> str:
    return f"*** {verb} File: {name}"


def parse(patch: str, *, lenient: bool) -> list[Section]:
    """The patch's sections, in order. Raise EditError for a line that is out of place."""
    sections: list[Section] = []
    for number, raw in _body(patch):
        line = raw.removesuffix("\r")
        # In an update, a space in front makes any line context.
        in_update = bool(sections) and sections[-1].verb == "Update"
        if opened := _opening(line.rstrip() if in_update else line.strip()):
            sections.append(opened)
        elif not sections or not _extend(sections[-1], line, lenient):
            raise EditError(
                f"Line {number} of the patch is out of place: {line[:80]!r}. After a file's "
                "header, a hunk is one @@ line and then lines that start with a space, - or +."
            )
        sections[-1].regular &= line == raw
    if not sections:
        raise EditError("The patch names no file.")
    for section in sections:
        _check(section, lenient)
    return sections


def _body(patch: str) -> Iterator[tuple[int, str]]:
    """The numbered lines between the patch's first and last, inside any heredoc around it."""
    check_lines("The patch", patch)
    lines = patch.strip().split("\n")
    if lines[0].strip() in ("<<EOF", "<<'EOF'", '<<"EOF"') and lines[-1].endswith("EOF"):
        lines = lines[1:-1]
    if len(lines) < 2 or lines[0].strip() != BEGIN or lines[-1].strip() != END:
        raise EditError(f"A patch's first line must be {BEGIN!r}, and its last {END!r}.")
    return enumerate(lines[1:-1], 2)


def _opening(line: str) -> Section | None:
    """The section that this line opens, if it is a file's header."""
    for verb in _VERBS:
        if line.startswith(prefix := header(verb, "")):
            name = line.removeprefix(prefix)
            hunks = [Hunk()] if verb == "Add" else []
            return Section(verb, name.strip(), hunks=hunks, regular=name == name.strip())
    return None


def _extend(section: Section, line: str, lenient: bool) -> bool:
    """Add a line to the section, if it can stand there."""
    hunks = section.hunks
    if section.verb != "Update":
        if fits := section.verb == "Add" and line.startswith("+"):
            hunks[0].lines.append(line)
        return fits
    if line.startswith(MOVE) and not hunks and section.destination is None:
        section.destination = line.removeprefix(MOVE).strip()
    elif line.rstrip() == "@@" or line.startswith("@@ "):
        if not hunks or hunks[-1].lines:
            hunks.append(Hunk())
        elif not lenient:
            return False
        else:
            section.regular = False
        hunks[-1].anchors += [line[3:]] if line[3:].strip() else []
    elif line.rstrip() == _END_OF_FILE and hunks:
        hunks[-1].at_end = True
    elif hunks and hunks[-1].at_end:
        return not line.strip()
    elif line[:1] in ("", " ", "-", "+"):
        section.regular &= bool(hunks and line)
        if not hunks:
            hunks.append(Hunk())
        hunks[-1].lines.append(line or " ")
    else:
        return False
    return True


def _check(section: Section, lenient: bool) -> None:
    if section.verb != "Update":
        return
    if not section.hunks and section.destination and lenient:
        section.regular = False
    elif not section.hunks or not all(hunk.lines for hunk in section.hunks):
        raise EditError(f"The update of {section.name} has an empty hunk, or none.")
