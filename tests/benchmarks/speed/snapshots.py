"""A large repository: snapshots against git's own commands, and hooks against a small one's."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from tests.support.daemon import command_with
from tests.support.turns import Talker, git
from tests.support.world import World

# Past this, git trusts a file's times.
SETTLE_SECONDS = 2.1
# How long the model takes to answer a tool's result.
THINKING_SECONDS = 1


def timed(action, *arguments):
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


def first_snapshot(talker, daemon):
    freeze = 0
    with ThreadPoolExecutor() as pool:
        prompting = pool.submit(timed, talker.prompt)
        while not prompting.done():
            freeze = max(freeze, timed(daemon.call, "session/list"))
            time.sleep(0.01)
    return {"first": prompting.result(), "freeze": freeze}


def branch(samples, scratch, daemon, files):
    """List a branch in which one file in a hundred has changed, and has been committed."""
    git(scratch, "commit", "-am", "base")
    git(scratch, "tag", "base")
    for file in files[::100]:
        file.write_text("changed\n" + file.read_text())
    time.sleep(SETTLE_SECONDS * (len(files) > 100))
    git(scratch, "commit", "-am", "branch")
    scope = {"kind": "branch", "folder": str(scratch.workspace), "base": "base"}

    def listed():
        assert len(daemon.call("review/files", scope=scope)["result"]["files"]) == len(files) // 100

    for _ in range(5):
        samples.add("git", "turns", {"branch": timed(git, scratch, "diff", "--stat", "base")})
        samples.add("ours", "turns", {"branch": timed(listed)})


def shell_calls(samples, size, world, file, calls):
    """Time the two hooks of shell calls that each change this one file."""
    talker = Talker(world, all_tools=True)
    name = str(file.relative_to(talker.folder))
    call = {"tool_name": "Bash", "tool_input": {"command": f"echo >> {name}"}, "tool_use_id": "id"}

    def hook(event):
        return timed(lambda: talker.start(event, **call).answer())

    with talker.turn():
        for pace, pause in (("after thinking", THINKING_SECONDS), ("back to back", 0)):
            for _ in range(calls):
                time.sleep(pause)
                before = hook("PreToolUse")
                file.write_text(file.read_text() + "\n")
                samples.add(size, "shell", {pace: before + hook("PostToolUse")})
    assert talker.doubts() == {name: None}


def _beside_git(samples, world, files):
    scratch, talker = world.scratch, Talker(world)
    daemon = world.daemon(
        command=command_with("server.turns.recording.deadlines.DEADLINE_SECONDS", 14)
    )
    git(scratch, "init")
    os.sync()
    samples.add("git", "turns", {"first": timed(git, scratch, "add", "-A")})
    git(scratch, "commit", "-m", "all")
    os.sync()
    samples.add("ours", "turns", first_snapshot(talker, daemon))
    talker.stop()
    os.sync()

    def change_ten():
        for file in files[:: len(files) // 10]:
            file.write_text(file.read_text() + "more\n")

    for _ in range(5):
        change_ten()
        samples.add("git", "turns", {"later": timed(git, scratch, "status")})
        samples.add("ours", "turns", {"later": timed(talker.prompt)})
        change_ten()
        samples.add("ours", "turns", {"stop": timed(talker.stop)})
        assert len(talker.files()) == 10
    branch(samples, scratch, daemon, files)


def measure(samples, calls, files=50_000):
    with World() as world:
        file = world.scratch.file("file.py", "x = 0\n" * 100)
        for words in (["init"], ["add", "-A"], ["commit", "-m", "all"]):
            git(world.scratch, *words)
        world.daemon()
        shell_calls(samples, "small", world, file, calls)
    with World() as world:
        made = [
            world.scratch.file(f"part{n // 1500}/folder{n // 50}/file{n}.py", f"x = {n}\n" * 100)
            for n in range(files)
        ]
        time.sleep(SETTLE_SECONDS * (files > 100))
        _beside_git(samples, world, made)
        shell_calls(samples, "large", world, made[0], calls)
