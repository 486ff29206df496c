"""A file's text, split into the lines that people review and the form that it is saved in."""

from dataclasses import dataclass
from typing import Literal, Self

BOM = "\ufeff"
Endings = Literal["LF", "CRLF", "mixed"]


@dataclass(frozen=True)
class Form:
    bom: bool
    # None where the text has no line ending to go by.
    endings: Endings | None
    # None where it has no line.
    final_newline: bool | None

    @classmethod
    def of(cls, text: str) -> Self:
        lines = text.removeprefix(BOM)
        # A search for one character is many times as fast as a count, or a search for two.
        crlfs = lines.count("\r\n") if "\r" in lines else 0
        endings: Endings = "LF" if not crlfs else "CRLF" if crlfs == lines.count("\n") else "mixed"
        return cls(
            bom=text.startswith(BOM),
            endings=endings if "\n" in lines else None,
            final_newline=lines.endswith("\n") if lines else None,
        )

    def restore(self, lines: str) -> str:
        """Undo `to_lines`, for the same text or a corrected one."""
        if self.final_newline is False:
            lines = lines.removesuffix("\n")
        if self.endings == "CRLF":
            lines = lines.replace("\n", "\r\n")
        return BOM + lines if self.bom else lines


def to_lines(text: str, proposed: Form) -> str:
    """Drop the BOM and end every line in LF, so that a diff shows only what the words change.

    When the proposal mixes line endings, each CR stays as text: nothing else could put it back.
    """
    lines = text.removeprefix(BOM)
    if proposed.endings != "mixed" and "\r" in lines:
        lines = lines.replace("\r\n", "\n")
    return lines if not lines or lines.endswith("\n") else lines + "\n"


def differences(
    old: Form,
    new: Form,
    subject: str = "the proposal",
    was: str = "on disk",
    will_be: str = "in the proposal",
) -> list[str]:
    """Put into words what `to_lines` hides from the diff."""
    found = []
    if old.bom != new.bom:
        found.append(f"{subject} {'adds a' if new.bom else 'drops the'} BOM")
    if old.endings and new.endings and old.endings != new.endings:
        found.append(f"line endings: {old.endings} {was}, {new.endings} {will_be}")
    if {old.final_newline, new.final_newline} == {True, False}:
        found.append(f"{subject} {'adds a' if new.final_newline else 'has no'} final newline")
    return found
