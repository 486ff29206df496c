"""The files of a hook's proposal: as they are, as proposed, and as the person left them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import structlog

from protocol.editor import ChangeStatus
from protocol.errors import CallError, LimitError
from protocol.limits import MESSAGE_BYTES, PENDING_BYTES, PENDING_PREVIEWS
from server.edits.budget import check_size
from server.edits.file_edit import Computed, EditError, FileEdit, Reviewed
from server.gate.actions import Propose
from server.review.files import Original, read_original, resolve
from server.review.preview import Accepted, Caller, Outcome, Preview
from server.review.text import Form

log = structlog.get_logger()


@dataclass(frozen=True)
class Target:
    """The paths that an edit touches. They are known before any file is read."""

    edit: FileEdit
    path: Path
    source: Path | None
    # The name in its folder, which may be a symlink to `path`.
    entry: Path

    @property
    def paths(self) -> list[Path]:
        return [self.path, self.source] if self.source else [self.path]

    @property
    def likely_status(self) -> ChangeStatus:
        return "modified" if os.path.lexists(self.path) else "created"


def _entry(name: str, folder: Path | None) -> Path:
    # Agents differ in whether they expand `~`, and in whether `..` follows a symlink before it.
    if name.startswith("~/") or resolve(name, folder) != resolve(os.path.normpath(name), folder):
        raise EditError(f"{name} could mean two places; give its absolute path")
    return resolve(str(Path(name).parent), folder) / Path(name).name


def _refuse_link(name: str, entry: Path) -> None:
    """Refuse to move or delete a symlink: agents remove the link, but we would show its target."""
    if entry.is_symlink():
        raise EditError(f"{name} is a symlink, which a patch cannot be shown to move or delete")


def _target(edit: FileEdit, folder: Path | None) -> Target:
    path = resolve(edit.name, folder)
    entry = _entry(edit.name, folder)
    if not edit.source or (source := _entry(edit.source, folder)) == entry:
        return Target(edit, path, None, entry)
    _refuse_link(edit.source, source)
    if source == path:
        raise EditError(f"{edit.name} leads to {edit.source}, so this move would destroy the file")
    return Target(edit, path, source, entry)


def locate(edits: Sequence[FileEdit], folder: Path | None) -> list[Target]:
    """The target of each edit. Raise if two of them touch the same file."""
    if len(edits) > PENDING_PREVIEWS:
        raise LimitError(f"The limit of {PENDING_PREVIEWS:,} pending previews is passed")
    targets: list[Target] = []
    seen: set[Path] = set()
    for edit in edits:
        targets.append(_target(edit, folder))
        if seen & {*targets[-1].paths}:
            raise EditError(f"{edit.name} is touched twice; give each file one section")
        seen.update(targets[-1].paths)
    return targets


def _text(original: Original) -> str | None:
    return None if original.fingerprint is None else original.text


def _refuse_unreadable(edit: FileEdit, original: Original) -> None:
    """Refuse to edit a file that the tool would damage, or whose result could not be shown."""
    if original.encoding in edit.encodings:
        return
    name = edit.source or edit.name
    if original.encoding is None:
        raise EditError(
            f"{name} is binary or over {MESSAGE_BYTES >> 20} MiB, so no edit can be shown."
        )
    found = "not UTF-8" if original.encoding == "Latin-1" else original.encoding
    raise EditError(
        f"{name} is {found}, which this tool would damage. Use a command that keeps its encoding."
    )


@dataclass(frozen=True)
class ProposedFile:
    """One file of a proposal, read from disk, with the text that its edit gives."""

    target: Target
    original: Original
    source: Original | None
    computed: Computed

    @classmethod
    def read(cls, target: Target, folder: Path | None) -> "ProposedFile":
        edit = target.edit
        original = read_original(edit.name, folder)
        source = read_original(edit.source, folder) if edit.source and target.source else None
        base = source or original
        if edit.reads and base.fingerprint:
            _refuse_unreadable(edit, base)
        computed = edit.compute(_text(base))
        if computed.text is None:
            _refuse_link(edit.name, target.entry)
        check_size(edit.name, len((computed.text or "").encode(errors="replace")))
        return cls(target, original, source, computed)

    @classmethod
    def read_all(cls, targets: Sequence[Target], folder: Path | None) -> list["ProposedFile"]:
        """Read each file. Raise LimitError as soon as the queue could not hold their texts."""
        files = []
        size = 0
        for target in targets:
            files.append(file := cls.read(target, folder))
            size += len((file.source or file.original).text) + len(file.computed.text or "")
            if size > PENDING_BYTES:
                raise LimitError(
                    f"The limit of {PENDING_BYTES >> 20} MiB of pending text is passed"
                )
        return files

    @property
    def status(self) -> ChangeStatus:
        if self.computed.text is None:
            return "deleted"
        return "modified" if self.original.fingerprint else "created"

    def preview(self, caller: Caller, answer: Callable[[Outcome], None]) -> Preview:
        original = self.original
        text = self.computed.text
        if part := self.computed.part:
            original = replace(original, text=part[0], note=part[1])
        return Preview(
            caller,
            str(original.path),
            original,
            text or "",
            answer,
            self.source,
            deletes=text is None,
            moves=self.source is not None,
            by_hook=True,
            is_part=part is not None,
        )

    def final_text(self, accepted: Accepted) -> str | None:
        """What must be written. Lines that the person keeps turn a deletion into an edit."""
        text = accepted.text
        before = (self.source or self.original).text
        if self.computed.text is None and not text:
            return None
        if (
            text != self.computed.text
            and Form.of(before).endings == Form.of(text).endings == "mixed"
        ):
            return self.target.edit.fit(before, text)
        return text

    def reviewed(self, after: str | None) -> Reviewed:
        as_proposed = self.computed.exact and after == self.computed.text
        return Reviewed(self.target.edit, _text(self.source or self.original), after, as_proposed)

    def as_it_is_now(self) -> "ProposedFile":
        """The same proposal over what is on disk now, where the agent's input no longer fits."""
        original = read_original(str(self.original.named), None)
        source = self.source and read_original(str(self.source.named), None)
        if (original, source) == (self.original, self.source):
            return self
        return ProposedFile(self.target, original, source, replace(self.computed, exact=False))


def edited_paths(action: Propose, folder: Path) -> list[Path]:
    """Return the real paths that an edit names. It has none if its input cannot be read."""
    try:
        edits = action.edits()
        return [resolve(name, folder) for e in edits for name in (e.name, e.source) if name]
    except CallError as error:
        log.info("an edit names no file", cause=type(error).__name__)
        return []
