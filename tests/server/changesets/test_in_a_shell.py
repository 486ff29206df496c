import pytest

from tests.support.changesets import FOR_ALL, FOR_SCOPES
from tests.support.scratch import COMMAND
from tests.support.waiting import PATIENCE


class Shell:
    def __init__(self, world):
        self.world = world
        self.group = "turn"
        self.scope = []

    def run(self, *words):
        done = self.world.scratch.cli(self.group, *words, *self.scope)
        self.printed = done.stdout + done.stderr

    def list(self):
        self.run("list")

    def review(self, kind):
        self.group = "review"
        self.scope = {"unreviewed": [], "branch": ["--base=main"]}[kind]
        self.run("list")

    def stage_all(self):
        self.run("stage")

    def see(self, text):
        assert text in self.printed

    def keep_all(self):
        self.run("keep")

    def undo_all(self, uncertain=None):
        terminal = self.world.terminal([*COMMAND, "turn", "undo"], size=(200, 30))
        terminal.see(r"Undo .*\? \[y/N\]")
        terminal.type("y\r")
        if uncertain is not None:
            terminal.see("may not be this agent's work")
            terminal.type("y\r" if uncertain else "\r")
        terminal.see("To take that back")
        self.printed = terminal.screen()
        assert (terminal.process.wait(PATIENCE) == 0) == ("Undone." in self.printed)


@pytest.mark.parametrize("scenario", FOR_ALL + FOR_SCOPES)
def test_a_shell_follows_the_rules(scenario, world, talker, scratch):
    scenario(Shell(world), talker, scratch)
