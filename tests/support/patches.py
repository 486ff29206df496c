"""Patches, and what they make of files that are given as a dict."""

from server.edits import patching
from server.edits.file_edit import Reviewed


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])


def accepted(edits, files):
    """Every edit, as a person who changed nothing would leave it."""
    found = []
    for edit in edits:
        before = files.get(edit.source or edit.name)
        computed = edit.compute(before)
        found.append(Reviewed(edit, before, computed.text, as_proposed=computed.exact))
    return found


def reviewed(text, files, dialect):
    return accepted(patching.edits(text, dialect), files)


def written(files, reviewed_files):
    after = dict(files)
    for file in reviewed_files:
        after |= {file.edit.source: None, file.edit.name: file.after}
    return {name: text for name, text in after.items() if text is not None}
