"""How `turn undo` grows with a turn's size: `python -m tests.benchmarks.undo [FILES]...`.

It prints the processor time of the command and the daemon together, which other load hardly
changes, and in brackets the time on the clock.
"""

import os
import subprocess
import sys
import time

import psutil

from tests.support.daemon import command_with
from tests.support.scratch import COMMAND
from tests.support.turns import Talker
from tests.support.waiting import until
from tests.support.world import World


def turn_undo(scratch, *options):
    """Run the command in a new Python, so that its start-up counts."""
    where = {"cwd": scratch.workspace, "env": scratch.environ()}
    command = [*COMMAND, "turn", "undo", *options]
    return subprocess.run(command, **where, input="", capture_output=True, text=True)


def timed(daemon, action):
    def processor():
        return sum(psutil.Process(daemon.process.pid).cpu_times()[:4]) + sum(os.times()[2:4])

    used, began = processor(), time.perf_counter()
    done = action()
    return done, (processor() - used, time.perf_counter() - began)


def measure(count):
    with World() as world:
        scratch, talker = world.scratch, Talker(world)
        daemon = world.daemon(
            command=command_with("server.turns.recording.deadlines.DEADLINE_SECONDS", 14)
        )
        # A turn that creates them needs no slow first snapshot, and its undo's undo writes them.
        with talker.turn():
            for number in range(count):
                scratch.file(f"folder{number // 50}/file{number}.py", f"x = {number}\n")
        [turn] = until(lambda: talker.call("list")["turns"], timeout=120)
        assert turn["files"] == count, turn
        asked, question = timed(daemon, lambda: turn_undo(scratch))
        assert f"Undo {count:,} files?" in asked.stderr, asked.stderr
        undone, undo = timed(daemon, lambda: turn_undo(scratch, "--yes"))
        assert "Undone" in undone.stdout, undone.stderr
        redone, redo = timed(daemon, lambda: talker.undo(undone.stdout.split()[-1]))
        assert redone["is_whole"]
        return {"question": question, "removing": undo, "restoring": redo}


def main():
    counts = [int(word) for word in sys.argv[1:]] or [2_000, 20_000]
    results = [measure(count) for count in counts]
    for name in results[0]:
        cells = [
            f"{c:,}: {r[name][0]:.2f} s ({r[name][1]:.2f})"
            for c, r in zip(counts, results, strict=True)
        ]
        print(
            f"{name:10}",
            *cells,
            f"ratio {results[-1][name][0] / results[0][name][0]:.1f}",
            sep="   ",
        )


if __name__ == "__main__":
    main()
