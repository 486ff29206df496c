"""The real Codex and Copilot CLI, started as a user starts them: `code-preview run`."""

import json
import os
import re
import shutil
import time
from contextlib import closing
from pathlib import Path

from tests.agents.claude import PROGRAM
from tests.agents.openai_model import OpenAIModel
from tests.support.daemon import control
from tests.support.detached import stop_daemon
from tests.support.scratch import COMMAND
from tests.support.waiting import until

_KEY = "not-a-key-since-the-model-is-scripted"
START_SECONDS = 90
TRUSTING = "--dangerously-bypass-hook-trust"
_CODEX_IS_READY = r"Ask Codex to do anything[─\s]*GPT-5\.5"


class Patcher:
    """An agent that has an apply_patch tool. It is set up at once, and started by the test."""

    name = typed = busy = ""

    def __init__(self, world):
        self.world, self.scratch = world, world.scratch
        self.model = world.enter_context(closing(OpenAIModel()))
        node = Path(shutil.which("node")).parent
        self.env = {"PATH": os.pathsep.join([str(PROGRAM.parent), str(node), os.defpath])}
        # Without it, `run` would take one from further along the PATH.
        assert PROGRAM.with_name(self.name).exists(), "Run `make test-agents`."
        world.callback(stop_daemon, self.scratch)

    def run(self, *arguments, through=(*COMMAND, "run"), cwd=None):
        command = [*through, PROGRAM.with_name(self.name), *arguments]
        self.terminal = self.world.terminal(command, cwd=cwd, env=self.env, size=(120, 40))

    def see_at_start(self, pattern):
        if self.terminal.see(f"{pattern}|(Enter starts it now)", START_SECONDS).lastindex:
            self.terminal.type("\r")
            self.terminal.see(pattern, START_SECONDS)

    def install(self, *options, target=None):
        done = self.scratch.cli("install", target or self.name, *options)
        assert done.returncode == 0, done.stderr

    def warnings(self):
        printed = self.terminal.raw.decode(errors="replace")
        return "\n".join(re.findall(r"code-preview: .*", printed))

    def previews(self):
        return control(self.scratch, "status")["result"]["previews"]

    def ask(self, *calls):
        """Send a prompt, to which the model replies with these tool calls."""
        self.model.play(*calls)
        self.terminal.type("\x1b[200~go on\x1b[201~")
        self.terminal.see(self.typed)
        self.terminal.type("\r")

    def wait_until_called(self):
        """A start can take far longer than a step of a review."""
        until(lambda: self.model.conversation, self.terminal.screen, START_SECONDS)

    def finish(self):
        until(lambda: self.model.turn_is_over, self.terminal.screen, START_SECONDS)
        self.terminal.see_no(self.busy)


class Codex(Patcher):
    name, typed, busy = "codex", r"^› go on\s*\n[─\s]*\n.*GPT", "esc to interrupt"

    def __init__(self, world):
        super().__init__(world)
        self.env["SCRIPTED_KEY"] = _KEY
        self.config = self.scratch.home / ".codex/config.toml"
        self.config.parent.mkdir()
        self.config.write_text(f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            [model_providers.scripted]
            name = "scripted"
            base_url = "{self.model.url}"
            wire_api = "responses"
            env_key = "SCRIPTED_KEY"
            [projects."{self.scratch.workspace}"]
            trust_level = "trusted"
            [notice.model_migrations]
            "gpt-5.5" = "gpt-6-sol"
        """)

    def start(self, *arguments):
        """On the screen. The shared server would outlive the test."""
        self.run("--no-daemon", TRUSTING, *arguments)
        self.see_at_start(_CODEX_IS_READY)

    def trust_the_hooks(self):
        self.run("--no-daemon")
        self.see_at_start("Hooks need review")
        due = 0

        def chosen():
            # A prompt ignores keys for its first moments, and the screen does not show how long.
            nonlocal due
            if "› 2. Trust all" in self.terminal.screen():
                return True
            if time.monotonic() > due:
                self.terminal.type("2")
                due = time.monotonic() + 1.5
            return False

        until(chosen, self.terminal.screen)
        self.terminal.type("\r")
        until(lambda: "trusted_hash" in self.config.read_text(), self.terminal.screen)

    def once(self, *calls, options=(TRUSTING,), **how):
        """Without the screen, in a mode that asks nothing."""
        self.model.play(*calls)
        self.model.conversation = []
        self.run("exec", "--skip-git-repo-check", "-s", "danger-full-access", *options, "go", **how)
        self.wait_until_called()


class Copilot(Patcher):
    name, typed, busy = "copilot", r"^❯ go on\s*\n─", "Working|Cancelling"

    def __init__(self, world, cache):
        super().__init__(world)
        self.env |= {
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
            "COPILOT_CACHE_HOME": cache,
            "COPILOT_PROVIDER_BASE_URL": self.model.url,
            "COPILOT_PROVIDER_API_KEY": _KEY,
            "COPILOT_PROVIDER_WIRE_API": "responses",
            "COPILOT_MODEL": "gpt-5.4",
        }
        (self.scratch.home / ".copilot").mkdir()
        trusted = {"trustedFolders": [str(self.scratch.workspace)]}
        (self.scratch.home / ".copilot/config.json").write_text(json.dumps(trusted))

    def use_edit_tools(self):
        """Other makers' models get `edit` and `create` in place of `apply_patch`."""
        self.env |= {"COPILOT_MODEL": "claude-sonnet-4.5", "COPILOT_PROVIDER_WIRE_API": None}

    def start(self, *options):
        self.run(*options)
        self.see_at_start(r"Manual Approval.*\w+-\w")

    def once(self, *calls, options=(), **how):
        self.model.play(*calls)
        self.run(*options, "--allow-all-tools", "-p", "go", **how)
        self.wait_until_called()
