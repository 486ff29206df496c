"""The measures that compare the product with itself, or with a bare Python."""

import json
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.benchmarks.speed.contestants import OurHook, Ours
from tests.benchmarks.speed.editor import AFTERMATH, memory
from tests.benchmarks.speed.texts import SIZES, Case
from tests.support.world import World

IDLE_SECONDS = 10
# What grows, as a case and a number of previews at each scale.
GROWTH = {
    "lines": lambda scale: (Case(50_000 * scale), 1),
    "hunks": lambda scale: (Case(50_000, every=100 // scale), 1),
    "previews": lambda scale: (Case(200), 100 * scale),
}


def keystroke(ours, case):
    """Each of a word's letters, typed 80 ms apart, until it is on the screen."""
    sample, nvim = case.sample(ours.world.scratch.workspace), ours.nvim
    call = ours.agent.open_diff(sample.path, sample.new)
    nvim.see(sample.mark)
    nvim.keys("A ")
    time.sleep(AFTERMATH * 2)
    word, times = "qwertyuiopqwertyuiop", []
    with nvim.freezes() as freezes:
        for count, letter in enumerate(word, 1):
            typed = f") {word[:count]}"
            times.append(nvim.time_until(lambda s, t=typed: t in s, lambda k=letter: nvim.type(k)))
            time.sleep(0.08)
        time.sleep(AFTERMATH * 3)
    nvim.keys("<Esc>:w<CR>")
    assert word in call.accepted()
    nvim.clear()
    return {"keystroke": statistics.mean(times), "freeze while typing": max(freezes)}


def typing(samples):
    with ExitStack() as stack:
        ours = Ours(stack)
        for lines in SIZES:
            samples.add("typing", lines, keystroke(ours, Case(lines, "Python")))


def growth(samples):
    for what, load in GROWTH.items():
        for scale in (1, 10):
            samples.add(what, scale, _take(*load(scale)))


def _take(case, previews):
    """A fresh daemon and Neovim take these previews: the time, and the memory that they gain."""
    with ExitStack() as stack:
        ours = Ours(stack)
        ours.run(Case(200))
        samples = [case.sample(ours.world.scratch.workspace) for _ in range(previews)]
        pids = ours.daemon.process.pid, ours.nvim.pid
        before = memory(*pids)

        def propose():
            for sample in samples:
                ours.agent.open_diff(sample.path, sample.new, sample.mark)

        last = f"1/{previews} " if previews > 1 else samples[0].mark
        with ours.nvim.freezes() as freezes:
            seconds = ours.nvim.time_until(lambda screen: last in screen, propose)
            time.sleep(AFTERMATH)
        return {"time": seconds, "memory": memory(*pids) - before, "freeze": max(freezes)}


def idle(samples):
    with World() as world:
        daemon = world.daemon()
        daemon.wait_for_editor(world.neovim())
        time.sleep(3)
        process = psutil.Process(daemon.process.pid)

        def switches():
            threads = [psutil.Process(thread.id) for thread in process.threads()]
            return sum(sum(thread.num_ctx_switches()) for thread in threads)

        before = switches()
        time.sleep(IDLE_SECONDS)
        samples.add("idle", "", {"memory": memory(process.pid), "wake-ups": switches() - before})


def commands(samples, runs):
    with ExitStack() as stack:
        ours = OurHook(stack)
        for _ in range(runs):
            samples.add("command", "", _commands(ours))


def _commands(ours):
    """Each from its start to its exit, with a daemon and a Neovim running."""
    scratch = ours.world.scratch
    payload = {"cwd": str(scratch.workspace), "tool_name": "Bash", "tool_input": {"command": "ls"}}
    times = {}
    for name, words in {
        "python -I -S -c pass": [sys.executable, "-I", "-S", "-c", "pass"],
        "the installed hook": ours.command,
        "python -c pass": [sys.executable, "-c", "pass"],
        "code-preview status": [Path(sys.executable).with_name("code-preview"), "status"],
    }.items():
        given = json.dumps(payload).encode()
        start = time.perf_counter()
        subprocess.run(words, input=given, env=scratch.environ(), capture_output=True, check=True)
        times[name] = time.perf_counter() - start
    return times
