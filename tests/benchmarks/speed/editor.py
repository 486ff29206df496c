"""A real Neovim in a terminal, with a stopwatch on its screen."""

import os
import socket
import threading
import time
from contextlib import closing, contextmanager

import msgpack
import psutil

from tests.support.neovim import Neovim
from tests.support.terminal import Terminal

SIZE = (160, 50)
PATIENCE = 120
# Work that is put off until after the first screen freezes the editor just the same.
AFTERMATH = 0.3


class Timed(Terminal):
    def __init__(self, *arguments, wanted=None, **options):
        self._wanted, self._seen = wanted, threading.Event()
        self._began = time.perf_counter()
        super().__init__(*arguments, **options)

    def fed(self):
        if self._wanted and self._wanted(self.screen()):
            self._seen_at, self._wanted = time.perf_counter(), None
            self._seen.set()

    def time_until(self, wanted, action):
        """Seconds from the start of `action` until `wanted` is true of the screen."""
        self._seen.clear()
        self._wanted, self._began = wanted, time.perf_counter()
        action()
        return self.time_taken()

    def time_taken(self):
        assert self._seen.wait(PATIENCE), self.screen()
        return self._seen_at - self._began


class TimedNeovim(Neovim, Timed):
    @classmethod
    def start(cls, world, init=""):
        return world.enter_context(closing(cls(world.scratch, "-n", init=init, size=SIZE)))

    @contextmanager
    def freezes(self):
        """Yield a list that fills with the time of each trivial request, sent 1 ms apart."""
        times, done = [], threading.Event()

        def probe():
            with socket.socket(socket.AF_UNIX) as link:
                link.connect(self.address)
                while not done.wait(0.001):
                    start = time.perf_counter()
                    link.sendall(msgpack.packb([0, 1, "nvim_eval", ["0"]]))
                    link.recv(100)
                    times.append(time.perf_counter() - start)

        thread = threading.Thread(target=probe, daemon=True)
        thread.start()
        try:
            yield times
        finally:
            done.set()
            thread.join()

    def measure(self, sample, action):
        def shown(screen):
            # Above a rewrite stand all its removed lines, and they count as the diff too.
            return sample.mark in screen or (sample.replaced == "scaled" and "scaled" in screen)

        with self.freezes() as times:
            # The person has been idle, and the last sample's work is done.
            time.sleep(0.1)
            drawn = self.time_until(shown, action)
            time.sleep(AFTERMATH)
        return {"drawn": drawn, "freeze": max(times)}

    def clear(self):
        # A peer's messages may end in a hit-enter prompt.
        self.keys("<Esc>")
        self.command("silent! tabonly! | silent! only! | diffoff! | silent! %bwipeout!")
        self.lua("collectgarbage(); collectgarbage()")
        self.see_no("scaled|MARK")


def memory(*pids):
    return sum(psutil.Process(pid).memory_info().rss for pid in pids)


def path_with(folder):
    return f"{folder}{os.pathsep}{os.environ['PATH']}"
