from contextlib import ExitStack, closing

from tests.support.agent import Agent
from tests.support.daemon import Daemon
from tests.support.detached import end_holders, stop_background_daemons
from tests.support.hooks import Hook
from tests.support.neovim import Neovim
from tests.support.scratch import Scratch
from tests.support.terminal import Terminal


class World(ExitStack):
    """Starts processes in one scratch home, and ends them all afterwards."""

    def __init__(self):
        super().__init__()
        self.scratch = self._own(Scratch())
        self.callback(self._check_log)
        # A killed daemon leaves its holders running.
        self.callback(end_holders, self.scratch)
        # A hook starts a daemon after a crash.
        self.callback(stop_background_daemons, self.scratch)

    def _own(self, thing):
        return self.enter_context(closing(thing))

    def _check_log(self):
        errors = [entry for entry in self.scratch.log() if entry["level"] == "error"]
        assert not errors, "\n".join(f"{e['event']}\n{e.get('exception', '')}" for e in errors)
        said = self.scratch.state / "holders.log"
        assert not (said.exists() and "Traceback" in said.read_text()), said.read_text()

    def daemon(self, *arguments, **options):
        return self._own(Daemon(self.scratch, *arguments, **options))

    def neovim(self, *arguments, **options):
        return self._own(Neovim(self.scratch, *arguments, **options))

    def agent(self, daemon, **options):
        return self._own(Agent(daemon, **{"folder": self.scratch.workspace, **options}))

    def hook(self, agent, event, payload, *options, **more):
        return self._own(Hook(self.scratch, agent, event, payload, *options, **more))

    def terminal(self, command, *, cwd=None, env=None, **options):
        where = {"cwd": cwd or self.scratch.workspace, "env": self.scratch.environ(env)}
        return self._own(Terminal(command, **where, **options))
