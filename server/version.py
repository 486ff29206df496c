"""The version, which names the commit so that an upgrade from git can be seen.

A build runs this file too, and writes the commit into the package. Every command loads it, so a
checkout's commit is read from git's files, and git is not run.
"""

from pathlib import Path

RELEASE = "0.1.0"
# In this folder, once the package has been built.
COMMIT_FILE = "commit.txt"


def _text(file: Path) -> str:
    return file.read_text().strip() if file.is_file() else ""


def _checked_out(git: Path) -> str:
    # In a worktree, .git is a file that names the real folder.
    git = git.parent / (_text(git).removeprefix("gitdir: ") or git.name)
    head = _text(git / "HEAD")
    if not head.startswith("ref: "):
        return head
    branch = head.removeprefix("ref: ")
    shared = git / _text(git / "commondir")
    lines = _text(shared / "packed-refs").splitlines()
    return _text(shared / branch) or next((n for n in lines if n.endswith(f" {branch}")), "")


_HERE = Path(__file__).parent
COMMIT = (_text(_HERE / COMMIT_FILE) or _checked_out(_HERE.parent / ".git"))[:7]
VERSION = f"{RELEASE}+g{COMMIT}" if COMMIT else RELEASE
