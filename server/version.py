"""The version, which names the commit so that an upgrade from git can be seen.

A build runs this file too, and writes the commit into the package. Every command loads it, so a
checkout's commit is read from git's files, and git is not run.
"""

# pathlib is slow to load.
# ruff: noqa: PTH113, PTH118, PTH120, PTH123

import os

RELEASE = "0.1.0"
# In this folder, once the package has been built.
COMMIT_FILE = "commit.txt"


def _text(*parts: str) -> str:
    if not os.path.isfile(path := os.path.join(*parts)):
        return ""
    with open(path, "rb") as file:
        return os.fsdecode(file.read()).strip()


def _checked_out(root: str) -> str:
    # In a worktree, .git is a file that names the real folder.
    git = os.path.join(root, _text(root, ".git").removeprefix("gitdir: ") or ".git")
    head = _text(git, "HEAD")
    if not head.startswith("ref: "):
        return head
    branch = head.removeprefix("ref: ")
    shared = os.path.join(git, _text(git, "commondir"))
    lines = _text(shared, "packed-refs").splitlines()
    return _text(shared, branch) or next((n for n in lines if n.endswith(f" {branch}")), "")


_HERE = os.path.dirname(__file__)
COMMIT = (_text(_HERE, COMMIT_FILE) or _checked_out(os.path.dirname(_HERE)))[:7]
VERSION = f"{RELEASE}+g{COMMIT}" if COMMIT else RELEASE
