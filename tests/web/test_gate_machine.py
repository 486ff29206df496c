"""A state machine that kills the daemon and both reviewers at random while two agents edit.

The test is the agents. Each edit makes new files, so the disk shows what became of every preview.
"""

import fcntl
import json
import random
import re
import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field

from websockets import ConnectionClosed

from tests.support.claude_hooks import said
from tests.support.daemon import control
from tests.support.detached import daemon_process, is_alive, kill
from tests.support.endings import Endings
from tests.support.patches import patch
from tests.support.waiting import until
from tests.web.sockets import admitted

SEED = 2
STEPS = 110


class Page(ExitStack):
    """A page's connection, with all the endings that it has been sent."""

    def __init__(self, url):
        super().__init__()
        self.endings = []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self.callback(self._reader.join)
        self.socket = self.enter_context(admitted(url))
        self._reader.start()

    def send(self, **message):
        self.socket.send(json.dumps({"jsonrpc": "2.0", **message}))

    def _read(self):
        try:
            for message in map(json.loads, self.socket):
                if message.get("method") == "ping":
                    self.send(id=message["id"], result={})
                elif message.get("method") == "overview":
                    self.endings += message["params"]["endings"]
        except ConnectionClosed:
            return


@dataclass(eq=False)
class File:
    name: str
    proposed: str
    preview: str | None = None
    is_decided: bool = False
    accepted: str | None = None


@dataclass(eq=False)
class Agent:
    name: str
    # As far as the daemon that lives now can know.
    is_working: bool = False
    is_gated: bool = False
    # Its edit: the call's fields, the files, and the hook while that waits.
    call: dict | None = None
    files: list = field(default_factory=list)
    hook: object = None


class Machine:
    def __init__(self, world, seed):
        self.world, self.scratch, self.random = world, world.scratch, random.Random(seed)
        self.agents = [Agent("claude"), Agent("codex")]
        self.files, self.seen = [], Counter()
        self.nvim = self.page = self.heard = None
        self.start_daemon()

    def step(self):
        agent = self.random.choice(self.agents)
        choices = [(1, self.kill_daemon)] if self.is_up else [(2, self.start_daemon)]
        choices += [(2, self.kill_nvim) if self.nvim else (1, self.start_nvim)]
        if self.is_up:
            choices += [(2, self.close_page) if self.page else (2, self.open_page)]
        if agent.hook:
            choices += [(12, lambda: self.decide(agent)), (1, lambda: self.interrupt(agent))]
        elif agent.call:
            choices += [(12, lambda: self.end_tool(agent))]
        else:
            choices += [(10, lambda: self.propose(agent)), (2, lambda: self.prompt(agent))]
            choices += [(1, lambda: self.stop(agent))]
        weights, steps = zip(*choices, strict=True)
        self.random.choices(steps, weights)[0]()
        self.settle()

    def status(self):
        return control(self.scratch, "status")["result"]

    def settle(self):
        """Wait until the daemon knows who is there, and check all that has been said so far."""
        if self.is_up:

            def knows():
                status = self.status()
                return (len(status["editors"]), status["pages"]) == (
                    bool(self.nvim),
                    bool(self.page),
                )

            until(knows, self.status)
            self.heard = self.nvim and (self.heard or Endings(self.nvim))
            for agent in self.agents:
                agent.is_gated |= agent.is_working and bool(self.nvim or self.page)
        by_preview = {file.preview: file for file in self.files}
        for ending in self.endings():
            self.check(by_preview[ending["id"]], ending["kind"])

    def endings(self):
        return [
            *(self.heard.all() if self.heard else []),
            *(self.page.endings if self.page else []),
        ]

    def on_disk(self, file):
        path = self.scratch.workspace / file.name
        return path.read_text() if path.exists() else None

    def check(self, file, kind):
        text = self.on_disk(file)
        holds = {
            "accepted": file.accepted is not None,
            "waiting": file.accepted is not None,
            "written": text is not None and text == file.accepted,
            "written_otherwise": file.accepted is not None and text not in (None, file.accepted),
            "unconfirmed": file.accepted is not None and text is None,
            "denied": text is None,
            "rejected": file.is_decided and file.accepted is None and text is None,
            "withdrawn": not file.is_decided and text is None,
        }
        assert holds[kind], (kind, file, text)
        self.seen[kind] += 1

    def start_daemon(self):
        self.world.daemon(forked=True)
        self.is_up = True

    def kill_daemon(self):
        kill([daemon_process(self.scratch)])
        # Its last thread may outlive its first, and its sockets go only with its lock.
        with (self.scratch.state / "daemon.lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
        self.is_up = False
        self.close_page()
        for agent in self.agents:
            agent.is_working = False
            if agent.hook:
                assert said(agent.hook)["permissionDecision"] == "deny"
                self.seen["crash in a review"] += 1
                agent.hook = agent.call = None
            # The next daemon cannot know what was accepted.
            agent.files = []

    def start_nvim(self):
        self.nvim = self.world.neovim()

    def kill_nvim(self):
        self.nvim.signal(signal.SIGKILL)
        self.nvim = self.heard = None

    def open_page(self):
        self.page = self.world.enter_context(Page(control(self.scratch, "web")["result"]["url"]))

    def close_page(self):
        if self.page:
            self.page.close()
        self.page = None

    def send(self, agent, event, **fields):
        """Start a hook. After a crash, a prompt or a gated turn brings the daemon back."""
        payload = {"session_id": "one", "cwd": str(self.scratch.workspace), **fields}
        hook = self.world.hook(agent.name, event, payload)
        if not self.is_up and (agent.is_gated or event == "UserPromptSubmit"):
            until(
                lambda: (process := daemon_process(self.scratch)) and is_alive(process),
                lambda: (agent, hook.answer(), hook.error),
            )
            self.is_up = True
            self.seen["revival"] += 1
        agent.is_working = self.is_up and event != "Stop"
        return hook

    def prompt(self, agent):
        self.send(agent, "UserPromptSubmit", prompt="go").answer()
        agent.is_gated = False

    def stop(self, agent):
        self.send(agent, "Stop").answer()

    def propose(self, agent):
        numbers = range(len(self.files), len(self.files) + 1 + (agent.name == "codex"))
        agent.files = [File(f"file{number}", f"text {number}\n") for number in numbers]
        self.files += agent.files
        tool, given = (
            "Write",
            {"file_path": agent.files[0].name, "content": agent.files[0].proposed},
        )
        if agent.name == "codex":
            sections = [f"*** Add File: {file.name}\n+{file.proposed[:-1]}" for file in agent.files]
            tool, given = "apply_patch", {"command": patch(*sections)}
        agent.call = {"tool_name": tool, "tool_input": given, "tool_use_id": f"call{numbers[0]}"}
        hook = self.send(agent, "PreToolUse", **agent.call)
        if not (agent.is_gated or (self.is_up and (self.nvim or self.page))):
            assert hook.answer() == {}, "A turn with no reviewer was kept waiting"
            self.seen["no opinion"] += 1
            agent.files = []
            return

        def is_queued():
            assert hook.process.poll() is None, f"An edit of a gated turn got {hook.answer()}"
            ids = {
                each["path"].rpartition("/")[2]: each["id"] for each in self.status()["previews"]
            }
            for file in agent.files:
                file.preview = ids.get(file.name)
            return all(file.preview for file in agent.files)

        until(is_queued, self.status)
        self.seen["waits with no reviewer"] += not (self.nvim or self.page)
        agent.hook = hook

    def decide(self, agent):
        file = self.random.choice([file for file in agent.files if not file.is_decided])
        file.is_decided = True
        if self.random.random() < 0.25:
            assert "result" in control(self.scratch, "reject", id=file.preview)
        elif self.page:
            file.accepted = f"corrected {file.proposed}"
            params = {"id": file.preview, "text": file.accepted}
            self.page.send(id=file.name, method="preview/accept", params=params)
            self.wait_until_gone([file])
        else:
            file.accepted = file.proposed
            assert "result" in control(self.scratch, "accept", id=file.preview)
        if all(file.is_decided for file in agent.files):
            self.run_tool(agent)

    def wait_until_gone(self, files):
        ids = {file.preview for file in files}
        until(lambda: ids.isdisjoint(each["id"] for each in self.status()["previews"]))

    def interrupt(self, agent):
        agent.hook.close()
        self.wait_until_gone(agent.files)
        self.expect(agent.files, lambda file: "denied")
        agent.hook = agent.call = None

    def run_tool(self, agent):
        answer, agent.hook = said(agent.hook), None
        accepted = {file.name: file.accepted for file in agent.files if file.accepted}
        if not accepted:
            assert answer["permissionDecision"] == "deny"
            agent.call = None
            return
        given = answer["updatedInput"]
        if agent.name == "codex":
            texts = dict(re.findall(r"Add File: (.*)\n\+(.*\n)", given["command"]))
        else:
            texts = {given["file_path"]: given["content"]}
        assert texts == accepted
        for name, text in texts.items():
            if fate := self.random.choice([text, text, text.upper(), None]):
                self.scratch.file(name, fate)

    def end_tool(self, agent):
        self.send(agent, "PostToolUse", **agent.call).answer()
        agent.call = None

        def ending(file):
            kinds = {file.accepted: "written", None: "unconfirmed"}
            return kinds.get(self.on_disk(file), "written_otherwise")

        self.expect(agent.files, ending)

    def expect(self, files, ending):
        """An open page hears how each accepted file ended."""

        def latest():
            return {each["id"]: each["kind"] for each in self.page.endings}

        if self.page:
            due = {file.preview: ending(file) for file in files if file.accepted}
            until(lambda: due.items() <= latest().items(), lambda: (due, latest()))


def test_no_edit_of_a_gated_turn_passes_and_no_ending_disagrees_with_the_disk(world):
    machine = Machine(world, SEED)

    # pynvim cannot share a thread with Playwright, which the other tests leave running.
    with ThreadPoolExecutor(1) as thread:
        for _ in range(STEPS):
            thread.submit(machine.step).result()

    events = {"crash in a review", "revival", "no opinion", "waits with no reviewer"}
    endings = {"waiting", "written", "written_otherwise", "unconfirmed", "rejected"}
    assert events | endings <= set(+machine.seen), machine.seen
