"""Indicators and reveal, on a buffer laid out as a file tree is."""

import pytest

from tests.support.review import settings
from tests.support.waiting import until

SET = "for path, status in pairs(...) do require('code_preview.tree.changes').set(path, status) end"
ROWS = ["project", "  + closed", "  - open", "      edit.txt", "    gone.txt", "    sed.txt"]
PATHS = ["", "closed", "open", "open/edit.txt", "gone.txt", "sed.txt"]


@pytest.fixture
def mark(nvim, scratch):
    for name in ("closed/deep/a.txt", "open/edit.txt", "gone.txt", "sed.txt"):
        scratch.file(name, "text\n")

    def mark(changes):
        paths = {str(scratch.workspace / name): status for name, status in changes.items()}
        nvim.lua(SET, paths)
        return list(paths)

    return mark


def test_each_status_has_an_indicator_and_new_files_appear(nvim, scratch, mark):
    nvim.lua(settings(tree={"symbols": {"deleted": "DEL"}}))
    mark(
        {
            "closed/deep/a.txt": "modified",
            "open/edit.txt": "modified",
            "open/sub/new.txt": "created",
            "gone.txt": "deleted",
            "sed.txt": "bash_modified",
            "out.log": "bash_created",
        }
    )
    nvim.api.current.buffer[:] = [row.ljust(40) for row in ROWS]
    rows = {str(scratch.workspace / path): line for line, path in enumerate(PATHS, 1)}
    nvim.lua("require('code_preview.tree.indicators').draw(0, ...)", rows)
    wanted = [
        *("project", "out.log $✚", "+ closed ●", "- open", "sub/new.txt ✚", "edit.txt ●"),
        *("gone.txt DEL", "sed.txt $●"),
    ]
    until(lambda: [line.strip() for line in nvim.screen().splitlines()[:8]] == wanted, nvim.screen)


def test_what_is_revealed_and_from_where(nvim, scratch, mark):
    def target(paths):
        found = nvim.lua("return require('code_preview.tree.reveal').target(...)", paths)
        return found and (found["path"], found["root"])

    root = str(scratch.workspace)
    assert target(mark({"open/sub/new.txt": "created"})) == (f"{root}/open", root)
    both = mark({"closed/deep/a.txt": "modified", "gone.txt": "deleted"})
    assert target(both) == (f"{root}/gone.txt", root)

    nvim.command("cd open")
    assert target(both) is None
    (scratch.workspace / ".git").mkdir()
    nvim.lua(settings(tree={"reveal": "git"}))
    assert target(both) == (f"{root}/gone.txt", root)
    nvim.lua(settings(tree={"reveal": "off"}))
    assert target(both) is None
