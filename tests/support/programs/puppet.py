"""Writes to its terminal what arrives on a FIFO, and logs its keys and its sizes."""

import os
import select
import signal
import sys
import tty
from pathlib import Path

folder = Path(sys.argv[1])
tty.setraw(0)
orders = os.open(folder / "orders", os.O_RDWR)


def log(name, data):
    with (folder / name).open("ab") as file:
        file.write(data)


signal.signal(signal.SIGWINCH, lambda *_: log("sizes", b"%dx%d\n" % tuple(os.get_terminal_size())))
log("sizes", b"")
log("keys", b"")
while True:
    for source in select.select([0, orders], [], [])[0]:
        data = os.read(source, 65536)
        if source == orders:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        else:
            log("keys", data)
