"""Reviews a scope over the control socket, as a reviewer does."""

from tests.support.daemon import control
from tests.support.turns import git


def commit(scratch, **files):
    """Commit these files on main, in a new repository if there is none."""
    if not (scratch.workspace / ".git").exists():
        git(scratch, "init", "-q", "-b", "main")
    for name, content in files.items():
        scratch.file(name, content)
    git(scratch, "add", "-A")
    git(scratch, "commit", "-qm", "work")


def indexed(scratch, name):
    return git(scratch, "show", f":{name}").decode()


class Reader:
    """One open review. It passes on the scope as the first listing completed it."""

    def __init__(self, scratch, kind, **fields):
        self.scratch = scratch
        self.scope = {"kind": kind, "folder": str(scratch.workspace), **fields}
        self.scope = self.list()["scope"]

    def ask(self, method, **params):
        return control(self.scratch, f"review/{method}", scope=self.scope, **params)

    def call(self, method, **params):
        reply = self.ask(method, **params)
        assert "result" in reply, reply
        return reply["result"]

    def refusal(self, method, **params):
        return self.ask(method, **params)["error"]["message"]

    def list(self, **params):
        return self.call("files", **params)

    def rows(self):
        return {row["name"]: row for row in self.list()["files"]}

    def reviews(self):
        return {name: row.get("review") for name, row in self.rows().items()}

    def show(self, name):
        return self.call("show", name=name)["turn"]

    def unread(self, name):
        """The numbers of the lines at which something unread begins."""
        return [part["line"] for hunk in self.show(name)["hunks"] for part in hunk["unread"]]

    def decide(self, name, action, **params):
        params.setdefault("version", self.show(name)["version"])
        return self.call("decide", name=name, action=action, **params)
