"""Writes a Wiring into the user's files, and removes it. Every file is checked before any write."""

import os
import secrets
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from server.config import ConfigError
from server.install import jsonc, receipts, settings_text
from server.install.receipts import Receipt
from server.install.wiring import SIGNATURE, Entry, OwnFile, Setting, Wiring
from server.system import paths


@dataclass(frozen=True)
class _File:
    path: Path
    # None for a missing file.
    text: str | None
    own: OwnFile | None
    parts: Sequence[Entry | Setting]
    grammar: jsonc.Grammar

    @property
    def target(self) -> Path:
        """The real path. Writing there keeps a link into a dotfiles folder a link."""
        return Path(os.path.realpath(self.path))

    def check(self) -> None:
        if self.own is None:
            jsonc.check(self.text or "", self.grammar)


def install(wiring: Wiring) -> list[str]:
    """Add or renew our parts, and return a line for each file that changed."""
    changes = _changes(wiring, _installed)
    outdated = _outdated(wiring)
    for shared in outdated:
        paths.write_private(shared.file, shared.text)
    found = [(file.path, _receipt(file)) for file in _files(wiring)]
    for path, receipt in found:
        receipts.save(path, receipt)
    _write(changes)
    lines = [f"{'Wrote' if file.text is None else 'Updated'} {file.path}" for file, _ in changes]
    return lines or [f"Updated {shared.file}" for shared in outdated]


def uninstall(wiring: Wiring) -> list[str]:
    """Remove our parts in whatever form, and return a line for each file that changed."""
    changes = _changes(wiring, _uninstalled)
    found = [(file, receipts.load(file.path)) for file, _ in changes]
    _write(changes)
    for file, receipt in found:
        for folder in file.target.parents[: receipt.new_folders]:
            if folder.is_dir() and not any(folder.iterdir()):
                folder.rmdir()
        receipts.discard(file.path)
    return [f"{'Removed' if text is None else 'Updated'} {file.path}" for file, text in changes]


def is_installed(wiring: Wiring) -> bool:
    """Whether all of it is there, in this release's form."""
    try:
        return not (_changes(wiring, _installed) or _outdated(wiring))
    except ConfigError:
        # The agent cannot load hooks from such a file either. `doctor` names the fault.
        return False


def files_with_ours(wiring: Wiring) -> list[Path]:
    """List the files that hold our hooks in any form. One that the agent cannot read raises."""
    files = list(_files(wiring))
    for file in files:
        with _naming(file.path):
            file.check()
    return [file.path for file in files if _has_ours(file)]


def lacking_events(wiring: Wiring) -> list[str]:
    """Name the events that today's wiring hooks, and the installed one does not."""
    events = []
    for file in _files(wiring):
        text = file.text or ""
        if file.own is None:
            events += settings_text.lacking(text, file.parts)
        elif any(f'"{event}"' in text for event in file.own.events):
            # A file that names none only imports what the daemon renews.
            events += [event for event in file.own.events if f'"{event}"' not in text]
    return events


def _outdated(wiring: Wiring) -> list[OwnFile]:
    return [shared for shared in wiring.shared if _read(shared.file) != shared.text]


def _files(wiring: Wiring) -> Iterator[_File]:
    for path in dict.fromkeys(part.file for part in wiring.parts):
        here = [part for part in wiring.parts if part.file == path]
        own = next((part for part in here if isinstance(part, OwnFile)), None)
        parts = [part for part in here if not isinstance(part, OwnFile)]
        yield _File(path, _read(path), own, parts, wiring.grammar)


def _read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise ConfigError(f"{path} is unreadable: {error.strerror}") from None
    except UnicodeDecodeError as error:
        readable = error.object[: error.start].decode()
        with _naming(path):
            raise jsonc.PlacedError(readable, len(readable), "this is not UTF-8") from None


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except jsonc.PlacedError as error:
        raise ConfigError(f"{path}, {error}. The file was left alone") from None


def _changes(
    wiring: Wiring, wanted: Callable[[_File], str | None]
) -> list[tuple[_File, str | None]]:
    changes = []
    for file in _files(wiring):
        with _naming(file.path):
            if (text := wanted(file)) != file.text:
                changes.append((file, text))
    return changes


def _has_ours(file: _File) -> bool:
    text = file.text or ""
    with _naming(file.path):
        return SIGNATURE in text if file.own else settings_text.has_ours(text, file.parts)


def _installed(file: _File) -> str:
    file.check()
    if file.own is None:
        were_empty = dict(receipts.load(file.path).were_empty)
        return settings_text.with_ours(file.text or "", file.parts, were_empty)
    if file.text is not None and not _has_ours(file):
        raise ConfigError(f"{file.path} is not code-preview's, so it was left alone")
    return file.own.text


def _uninstalled(file: _File) -> str | None:
    if file.text is None or not _has_ours(file):
        return file.text
    if file.own:
        return None
    receipt = receipts.load(file.path)
    text = settings_text.without_ours(file.text, file.parts, dict(receipt.were_empty))
    unfilled = (receipt.blank or "") + "{}"
    if () not in dict(receipt.were_empty) and "".join(text.split()) == "".join(unfilled.split()):
        return receipt.blank
    return text


def _receipt(file: _File) -> Receipt:
    if _has_ours(file):
        return receipts.load(file.path).model_copy(update={"program": sys.executable})
    if file.text is None:
        new_folders = sum(not folder.exists() for folder in file.target.parents)
        return Receipt(program=sys.executable, new_folders=new_folders)
    return Receipt(
        program=sys.executable,
        blank=None if jsonc.parse(file.text) else file.text,
        were_empty=tuple(settings_text.empty_places(file.text, file.parts).items()),
    )


def _write(changes: Sequence[tuple[_File, str | None]]) -> None:
    """Draft every file first and then rename the drafts, so that a full disk changes nothing."""
    for file, _ in changes:
        # A rename would go through, although the person has protected the file.
        if file.text is not None and not os.access(file.target, os.W_OK):
            raise ConfigError(f"{file.path} is read-only, so it was left alone")
    with ExitStack() as stack:
        drafts = [
            (file.target, None if text is None else stack.enter_context(_draft(file, text)))
            for file, text in changes
        ]
        for target, draft in drafts:
            if draft:
                draft.replace(target)
            else:
                target.unlink()


@contextmanager
def _draft(file: _File, text: str) -> Iterator[Path]:
    draft = file.target.with_name(f".{secrets.token_hex(8)}.tmp")
    with ExitStack() as stack:
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            # Settings may hold keys, so a draft is private until it has the original's mode.
            draft.touch(0o666 if file.text is None else 0o600, exist_ok=False)
            stack.callback(draft.unlink, missing_ok=True)
            with draft.open("wb") as stream:
                stream.write(text.encode())
                stream.flush()
                os.fsync(stream.fileno())
            if file.text is not None:
                shutil.copymode(file.target, draft)
        except OSError as error:
            raise ConfigError(f"Cannot write {file.path}: {error.strerror}") from None
        yield draft
