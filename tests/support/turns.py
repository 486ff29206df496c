import os
import stat
import subprocess
from contextlib import contextmanager

from server.install.wiring import ALL_TOOLS
from tests.support.claude_hooks import said
from tests.support.daemon import control

LINES = "".join(f"line {number}\n" for number in range(1, 31))


def with_lines(**changed):
    """LINES, in which `_3="x"` makes the third read x."""
    lines = LINES.splitlines()
    for key, text in changed.items():
        lines[int(key[1:]) - 1] = text
    return "".join(f"{line}\n" for line in lines)


def git(scratch, *words, cwd=None, given=None):
    settings = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "gc.auto=0"]
    where = {"cwd": cwd or scratch.workspace, "env": scratch.environ()}
    done = subprocess.run(["git", *settings, *words], **where, input=given, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def tree(root):
    """Each file's and symlink's mode and bytes."""
    found = {}
    for folder, folders, files in os.walk(root):
        for path in (root / folder / name for name in folders + files):
            mode, name = path.lstat().st_mode, path.relative_to(root).as_posix()
            if stat.S_ISLNK(mode):
                found[name] = "link", str(path.readlink())
            elif stat.S_ISREG(mode):
                found[name] = stat.S_IMODE(mode), path.read_bytes()
    return found


class Talker:
    """The hooks of one conversation. The test makes its edits."""

    def __init__(self, world, session="one", agent="claude", folder=None, all_tools=False):
        self.world, self.scratch, self.session, self.agent = world, world.scratch, session, agent
        self.folder = folder or world.scratch.workspace
        # Without the variable, the hooks are those of the first release's wiring.
        self.env = {ALL_TOOLS: "1"} if all_tools else None

    def start(self, event, **fields):
        payload = {"session_id": self.session, "cwd": str(self.folder), **fields}
        return self.world.hook(self.agent, event, payload, env=self.env)

    def prompt(self, text="go"):
        """Return what the model is told."""
        return said(self.start("UserPromptSubmit", prompt=text)).get("additionalContext", "")

    def stop(self, **fields):
        assert self.start("Stop", **fields).answer() == {}

    @contextmanager
    def turn(self, text="go"):
        self.prompt(text)
        yield
        self.stop()

    @contextmanager
    def tool(self, name, given=None, response=None, **fields):
        call = {"tool_name": name, "tool_input": given or {}, "tool_use_id": "call", **fields}
        self.start("PreToolUse", **call).answer()
        yield
        self.start("PostToolUse", **call, tool_response=response).answer()

    def shell(self, command, **fields):
        with self.tool("Bash", {"command": command}, **fields):
            subprocess.run(["sh", "-c", command], cwd=self.folder, env=self.scratch.env, check=True)

    def call(self, method, **params):
        reply = control(self.scratch, f"turn/{method}", **params)
        assert "result" in reply, reply
        return reply["result"]

    def turns(self):
        return self.call("list", folder=str(self.folder))["turns"]

    def latest(self):
        return next(turn for turn in self.turns() if "undoes" not in turn)

    def files(self, turn=None):
        listed = self.call("files", turn=(turn or self.latest())["id"])["files"]
        return {file["name"]: file for file in listed}

    def statuses(self, turn=None):
        return {name: file["status"] for name, file in self.files(turn).items()}

    def doubts(self, turn=None):
        return {name: file.get("uncertain") for name, file in self.files(turn).items()}

    def undo(self, turn=None, **options):
        return self.call("undo", turn=turn or self.latest()["id"], **options)
