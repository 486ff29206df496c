"""A workspace's store in the test's own process, with no daemon."""

import subprocess

import pytest

from server.turns.store.workspace import Workspace

_GIT = 'git() { command git -c user.name=test -c user.email=test@localhost -c protocol.file.allow=always "$@"; }'  # noqa: E501


class Store:
    def __init__(self, scratch):
        self.scratch = scratch
        self.open(scratch.workspace)

    def open(self, root):
        """Open a folder's store anew, as a daemon does when it starts."""
        self.folder = self.scratch.root / "stores" / root.name
        self.workspace = Workspace(self.folder, root)
        self.workspace.history.load()
        self.snapshots = self.workspace.snapshots

    def sh(self, script):
        where = {"cwd": self.workspace.root, "env": self.scratch.environ()}
        done = subprocess.run(["sh", "-ec", f"{_GIT}\n{script}"], **where, capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    async def turn(self, script):
        """Run a script between two snapshots, and return each changed file's status."""
        self.start = await self.workspace.snapshot(afresh=True)
        self.sh(script)
        self.end = await self.workspace.snapshot()
        self.changes = await self.snapshots.between(self.start, self.end)
        self.unrecorded = await self.snapshots.unrecorded(self.start, self.end)
        return {name: change.status for name, change in self.changes.items()}

    async def recorded(self):
        """The names of all files in a snapshot taken now."""
        tree = (await self.workspace.snapshot(afresh=True)).tree
        listing = self.sh(f"git --git-dir='{self.folder}/git' ls-tree -r -z --name-only {tree}")
        return set(listing.split("\0")[:-1])


@pytest.fixture
def store(scratch, monkeypatch):
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    for name, value in scratch.environ().items():
        monkeypatch.setenv(name, str(value))
    return Store(scratch)
