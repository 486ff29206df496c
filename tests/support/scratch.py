import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tests.support import forked
from tests.support.waiting import until

COMMAND = [sys.executable, "-I", "-m", "server"]


class Scratch:
    """A home, XDG folders and a workspace that nothing else uses."""

    def __init__(self):
        # Short, since sockets live here; with a space and a %, since users' folders have them.
        # No digit follows it: Neovim 0.9 can open no file with such a home.
        self.root = Path(tempfile.mkdtemp(prefix="c %s")).resolve()
        self.home, self.workspace = self.root / "home", self.root / "project"
        self.runtime, self.tmp = self.root / "run", self.root / "tmp"
        for folder in (self.home, self.workspace, self.runtime, self.tmp):
            folder.mkdir(mode=0o700)
        self.state = self.home / ".local/state/code-preview"
        self.config = self.home / ".config/code-preview/config.toml"
        self.lockfiles = self.home / ".claude/ide"
        # No test reaches a real desktop: these stand-ins write their arguments to a file.
        self.desktop = self.file(self.root / "desktop", "")
        for name in ("notify-send", "osascript"):
            script = f"#!/bin/sh\necho \"$@\" >> '{self.desktop}'\n"
            self.file(self.root / "desktop-bin" / name, script).chmod(0o700)
        self.env = {
            "HOME": str(self.home),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
            "XDG_DATA_HOME": str(self.home / ".local/share"),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
            "XDG_RUNTIME_DIR": str(self.runtime),
            "XDG_CONFIG_DIRS": str(self.root / "none"),
            "XDG_DATA_DIRS": str(self.root / "none"),
            "TMPDIR": str(self.tmp),
            "PATH": os.pathsep.join([f"{self.root}/desktop-bin", os.defpath]),
            "SHELL": "/bin/sh",
            "TERM": "xterm-256color",
            "LANG": "C.UTF-8",
        }

    def environ(self, changes=None):
        """The environment, with `changes` applied. None removes a variable."""
        merged = {**self.env, **(changes or {})}
        if merged["PATH"] and (stand_ins := f"{self.root}/desktop-bin") not in str(merged["PATH"]):
            merged["PATH"] = f"{stand_ins}{os.pathsep}{merged['PATH']}"
        return {name: str(value) for name, value in merged.items() if value is not None}

    def file(self, name, content):
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def folder(self, name):
        path = self.root / name
        path.mkdir(parents=True, exist_ok=True)
        return path

    def cli(self, *arguments, cwd=None, env=None, text=True):
        where = {"cwd": cwd or self.workspace, "env": self.environ(env)}
        return forked.run([*map(str, arguments)], **where, text=text)

    def log(self):
        """The daemon's log, parsed."""
        path = self.state / "daemon.log"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def close(self):
        """Remove everything. A child that outlived its parent may still add a file meanwhile."""

        def removed():
            shutil.rmtree(self.root, ignore_errors=True)
            return not self.root.exists()

        until(removed, lambda: f"These stay: {list(self.root.rglob('*'))[:20]}")
