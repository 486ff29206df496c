"""Turns the decisions on a proposal's previews into the one verdict on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from server.edits.file_edit import Reviewed
from server.gate import notes
from server.gate.actions import Allow, Deny, NoOpinion, Propose, Verdict
from server.gate.files import ProposedFile
from server.review.preview import Aborted, Accepted, Preview, Withdrawn
from server.review.wording import joined

_NOT_WRITTEN = "Nothing was written."
_FORCED = "{} changed on disk, and the user chose your version of the whole file over that."
_AGAIN = (
    "This approval cannot carry the user's changes, so nothing was written. "
    "Propose the user's version, exactly; it will need no second review."
)


@dataclass
class Settled:
    files: list[Reviewed] = field(default_factory=list)
    accepted: dict[bytes, list[Path]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # Accepted files that changed on disk afterwards, and whether one was accepted despite that.
    left_out: list[str] = field(default_factory=list)
    forced: bool = False

    def keep(self, file: ProposedFile, text: str | None, *, seen: bool) -> None:
        self.files.append(file.reviewed(text))
        if seen:
            self.accepted[file.result(text)] = file.target.paths


def undecided(action: Propose, previews: Sequence[Preview]) -> Verdict | None:
    for preview in previews:
        if isinstance(preview.outcome, Aborted):
            return Deny(f"The edit was not reviewed: {preview.outcome.cause}. {_NOT_WRITTEN}")
    if any(isinstance(preview.outcome, Withdrawn) for preview in previews):
        # An agent that is asking has had its answer elsewhere, or still shows its prompt.
        return NoOpinion() if action.asking else Deny(f"The edit was withdrawn. {_NOT_WRITTEN}")
    return None


def settle(
    files: Sequence[ProposedFile], previews: Mapping[Path, Preview], passed: set[Path]
) -> Settled:
    """It reads the files again: one may have changed while the others were under review."""
    settled = Settled()
    for file in files:
        if (preview := previews.get(file.target.path)) is None:
            settled.keep(file, file.computed.text, seen=file.target.path not in passed)
            continue
        settled.notes.append(notes.about(preview))
        if isinstance(outcome := preview.outcome, Accepted):
            if (now := file.as_it_is_now()) is file or outcome.forced:
                settled.keep(now, file.final_text(outcome), seen=True)
                if now is not file:
                    settled.forced = True
                    settled.notes.append(_FORCED.format(preview.display_path))
            else:
                settled.left_out.append(name := preview.display_path)
                settled.notes.append(f"{name} changed on disk during the review, and was left out.")
    return settled


def verdict(action: Propose, files: Sequence[ProposedFile], settled: Settled) -> Verdict:
    note, whole = joined(settled.notes), len(settled.files) == len(files)
    if not settled.files:
        return Deny(joined([note, _NOT_WRITTEN]))
    if not action.takes_input:
        pairs = zip(files, settled.files, strict=False)
        if (
            settled.forced
            or not whole
            or any(file.computed.text != kept.after for file, kept in pairs)
        ):
            return Deny(joined([note, _AGAIN]))
    if not whole:
        note = joined([note, "The other files of this edit go ahead."])
    return Allow(
        settled.files,
        as_proposed=not action.takes_input or (whole and all(f.as_proposed for f in settled.files)),
        skips_prompt=len(settled.accepted) == len(settled.files),
        note=note or None,
    )
