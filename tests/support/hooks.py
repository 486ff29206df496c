import json
import subprocess
import sys
import tempfile

from tests.support.waiting import PATIENCE


class Hook:
    """One run of the hook command, in the form that `install` writes. The test is its agent."""

    def __init__(self, scratch, agent, event, payload, *options, env=None, command=None):
        command = command or [sys.executable, "-I", "-S", scratch.state / "code-preview-hook.py"]
        with tempfile.TemporaryFile() as given:
            given.write(payload if isinstance(payload, bytes) else json.dumps(payload).encode())
            given.seek(0)
            self.process = subprocess.Popen(
                [*command, agent, event, *options],
                cwd=scratch.workspace,
                env=scratch.environ(env),
                stdin=given,
                stdout=subprocess.PIPE,
            )

    def answer(self):
        """What it printed, parsed: {} for no opinion."""
        printed, _ = self.process.communicate(timeout=PATIENCE)
        assert self.process.returncode == 0
        return json.loads(printed or "{}")

    def is_held(self):
        return self.process.poll() is None

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
