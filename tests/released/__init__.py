"""What release dccb12e stored and installed, and tests that today's program still takes it.

Each TOML file here holds the files that the release wrote in one scratch home, byte for byte, by
their path from that home's root. They are version 1 of every format, so they are never edited: a
format that changes gets a migration, and these tests go on passing. Only what belonged to the
machine is replaced:

- `@ROOT@` is the root, in which `venv` is the Python environment and `package` holds the packages.
- `@SHA24:PATH@` is the first 24 digits of the SHA-256 of that path, made absolute.
- `@PID@` is a running agent, `@NOW@` is the time, and the ports are filled in by each test.
"""

import base64
import hashlib
import os
import re
import sys
import time
import tomllib
from pathlib import Path

import server


def unpack(scratch, fixture, **values):
    """Write a fixture's files into a scratch home."""
    values = {"ROOT": scratch.root, "PID": os.getpid(), "NOW": int(time.time()), **values}

    def digest(match):
        return hashlib.sha256(os.fsencode(scratch.root / match[2])).hexdigest()[: int(match[1])]

    def filled(text):
        text = re.sub(r"@([A-Z_]+)@", lambda match: str(values[match[1]]), text)
        return re.sub(r"@SHA(\d+):(.*?)@", digest, text)

    files = tomllib.loads(Path(__file__).with_name(f"{fixture}.toml").read_text())
    for name, file in files.items():
        path = scratch.root / filled(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if "link" in file:
            path.symlink_to(file["link"])
            continue
        if "text" in file:
            path.write_text(filled(file["text"]))
        elif "base64" in file:
            path.write_bytes(base64.b64decode(file["base64"]))
        else:
            path.mkdir()
        path.chmod(file["mode"])


def unpack_wiring(scratch):
    """Install as the release did, and put today's program in its place, as an upgrade does."""
    unpack(scratch, "wiring")
    (scratch.root / "venv").symlink_to(sys.prefix)
    (scratch.root / "package").symlink_to(Path(server.__file__).parents[1])
