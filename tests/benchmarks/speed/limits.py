"""How long others wait while the daemon takes costly input, and the memory that it keeps after."""

import resource
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.benchmarks.speed.editor import memory
from tests.support.turns import Talker
from tests.support.world import World

CAP = 2 << 30
BYTES = 28_000_000
REST_SECONDS = 15


def lines(size):
    return "".join(f"line {n:09} of a very large file, with some text\n" for n in range(size // 52))


class Stage:
    """A daemon under a cap on its memory, with a Neovim. The benchmark is agent and person."""

    def __init__(self, world):
        self.world = world
        self.daemon = world.daemon(
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
        )
        self.daemon.wait_for_editor(world.neovim())
        self.talker = Talker(world)
        self.path = world.scratch.workspace / "file.txt"

    def _decide(self, hook, method):
        while hook.is_waiting():
            if previews := self.daemon.previews():
                self.daemon.call(method, id=previews[0]["id"])
                break
            time.sleep(0.05)
        hook.answer()

    def _tool(self, name, given, method="reject", writes=None):
        call = {"tool_name": name, "tool_input": given, "tool_use_id": "call"}
        self._decide(self.talker.start("PreToolUse", **call), method)
        if writes:
            self.path.write_text(writes)
        self.talker.start("PostToolUse", **call).answer()

    def write(self, old, new):
        self.path.write_text(old)
        self._tool("Write", {"file_path": str(self.path), "content": new}, "accept", new)

    def replace(self, text, old, new, times=1):
        self.path.write_text(text)
        edits = [{"old_string": old, "new_string": new, "replace_all": True}] * times
        self._tool("MultiEdit", {"file_path": str(self.path), "edits": edits})

    def patch(self, text, body):
        self.path.write_text(text)
        patch = f"*** Begin Patch\n*** Update File: {self.path}\n{body}*** End Patch\n"
        call = {"tool_name": "apply_patch", "tool_input": {"command": patch}, "tool_use_id": "call"}
        self._decide(Talker(self.world, agent="codex").start("PreToolUse", **call), "reject")

    def shell(self, command):
        self._tool("Bash", {"command": command})

    def request(self, command):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        hook = self.talker.start("PermissionRequest", **call)
        while not self.daemon.status().get("requests") and hook.is_waiting():
            time.sleep(0.05)
        self.talker.start("PostToolUse", **call).answer()
        hook.answer()

    def slowest_answer(self, action):
        slowest = 0
        with ThreadPoolExecutor() as pool:
            acting = pool.submit(action)
            while not acting.done():
                start = time.perf_counter()
                self.daemon.call("session/list")
                slowest = max(slowest, time.perf_counter() - start)
                time.sleep(0.005)
            acting.result()
        return slowest


def small_inputs(stage, size):
    """Each input's name, and a function that sends it."""
    return {
        "66,000 commas by 10 kB each": partial(stage.replace, "a," * 66_000, ",", "x" * 10_000),
        "40 replacements that each double a file": partial(stage.replace, "a\n", "a", "aa", 40),
        "A long pipeline": partial(stage.shell, "a|" * (size // 2)),
        "A request of invisible characters": partial(stage.request, "\u200b" * (size // 3)),
    }


def large_inputs(stage, size):
    text = lines(size)
    return {
        "Each character of a large file replaced": partial(stage.replace, "a" * size, "a", "b"),
        "A large heredoc": partial(stage.shell, f"cat >a <<E\n{text}E\n"),
        "A patch of one line in a large file": partial(stage.patch, text + "a\n", "@@\n-a\n+b\n"),
        "A large file written anew": partial(stage.write, text, "new\n" + text),
    }


def _memory(size, rest):
    """The daemon's memory some time after a turn with a large edit, and after one with a small."""
    with World() as world:
        stage = Stage(world)
        with stage.talker.turn():
            stage.write("old\n", "new\n")
        idle = memory(stage.daemon.process.pid)
        text = lines(size)
        with stage.talker.turn():
            stage.write(text, "new\n" + text)
        time.sleep(rest)
        return memory(stage.daemon.process.pid), idle


def _slowest_answers(stage, named):
    for name, send in named.items():
        seconds = stage.slowest_answer(send)
        print(f"{name}: {seconds * 1000:.0f} ms", file=sys.stderr)
        yield seconds


def rows(size=BYTES, rest=REST_SECONDS):
    """Each row's name, our figure, the figure that it is compared with if any, and the target."""
    with World() as world:
        stage = Stage(world)
        small = max(_slowest_answers(stage, small_inputs(stage, size // 70)))
        large = max(_slowest_answers(stage, large_inputs(stage, size)))
    yield "The daemon's slowest answer, under small input that asks for much", small, None, 0.1
    yield "The same, under edits and commands of 28 MB", large, None, 0.1
    yield "Its memory 15 s after a 28 MB edit, against idle", *_memory(size, rest), 1.5
