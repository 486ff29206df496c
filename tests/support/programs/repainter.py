"""Prints a transcript of words that occur once each, and repaints it as agents do when resized.

Any key stops the transcript; the last row then says how many words it has.
"""

import os
import select
import signal
import sys
import textwrap
import tty

HABIT = sys.argv[1]
FOOTER_ROWS = 3


class Program:
    def __init__(self):
        self.messages, self.words, self.has_stopped = [], 0, False
        self.columns, self.rows = os.get_terminal_size()
        for _ in range(130):
            self.say()
        self.live_rows = len(self.frame(2))
        self.show("", self.frame(len(self.messages)))

    def say(self):
        first, self.words = self.words, self.words + 2 + len(self.messages) * 11 % 27
        self.messages.append(" ".join(f"w{number:05}." for number in range(first, self.words)))

    def frame(self, messages):
        rows = []
        for message in self.messages[len(self.messages) - messages :]:
            rows += [f"\x1b[33m  {row}\x1b[m" for row in textwrap.wrap(message, self.columns - 4)]
        status = f"total {self.words}" if self.has_stopped else "busy"
        return [*rows, "━" * (self.columns - 2), "$", f"{self.columns} by {self.rows}, {status}"]

    def show(self, erase, rows):
        sys.stdout.write(erase + "\r\n".join(rows))
        sys.stdout.flush()

    def add(self, messages):
        self.show(f"\r\x1b[{FOOTER_ROWS - 1}A\x1b[J", self.frame(messages))

    def repaint(self):
        self.columns, self.rows = os.get_terminal_size()
        erase = "\x1b[H" + "\x1b[2K\x1b[1B" * self.rows + "\x1b[H"
        tall = self.frame(45)
        if HABIT == "fit":
            self.show(erase, tall[-self.rows :])
        elif HABIT == "titled":
            self.show(erase, ["A scripted agent, at work in a folder", *tall[1 - self.rows :]])
        elif HABIT == "short":
            self.show(erase, self.frame(3))
        elif HABIT in ("tall", "twice", "stream"):
            for _ in range(1 + (HABIT == "twice")):
                self.show(erase, tall)
        elif HABIT == "wipe":
            self.show("\x1b[2J\x1b[3J\x1b[H", self.frame(len(self.messages)))
        elif HABIT == "rewind":
            self.show(f"\r\x1b[{self.live_rows - 1}A\x1b[J", self.frame(2))
            self.live_rows = len(self.frame(2))


tty.setraw(0)
resized, tell = os.pipe()
signal.signal(signal.SIGWINCH, lambda *_: os.write(tell, b"!"))
program = Program()
while True:
    streams = HABIT == "stream" and not program.has_stopped
    ready = select.select([0, resized], [], [], 0.025 if streams else None)[0]
    if resized in ready:
        os.read(resized, 100)
        program.repaint()
    elif ready:
        os.read(0, 100)
        program.has_stopped = True
        program.show("\r\x1b[K", program.frame(0)[-1:])
    else:
        program.say()
        program.add(1)
