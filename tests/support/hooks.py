import json
import subprocess
import sys
import tempfile

from tests.support.waiting import PATIENCE


class Hook:
    """One run of the hook command, in the form that `install` writes. The test is its agent."""

    def __init__(self, scratch, agent, event, payload, *options, env=None, command=None):
        self._agent = agent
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
                stderr=subprocess.PIPE,
            )

    def answer(self):
        """What it printed, parsed: {} for no opinion."""
        printed, self.error = self.process.communicate(timeout=PATIENCE)
        # An agent that reads replies through a shell is also refused by the exit code.
        refusal = 2 if self._agent == "codex" and b'": "deny"' in printed else 0
        assert self.process.returncode == refusal, self.error
        return json.loads(printed or "{}")

    def is_waiting(self):
        return self.process.poll() is None

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        self.process.stderr.close()
