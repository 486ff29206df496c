"""Draws a repository, what an agent and a person do in it, and what befalls the turn meanwhile.

Every write adds a line that no other has, so its author is known wherever it ends up. An undo
that confirms nothing must then restore each file or name it, and lose no line but the agent's.
Set UNDO_SEEDS to a range, such as 100:200, to draw more.
"""

import itertools
import os
import random
import re
import stat
import subprocess
import time

import pytest

from server.turns.recording.activity import file_time
from tests.support.turns import Talker, tree
from tests.support.waiting import until

SEEDS = range(*map(int, os.environ.get("UNDO_SEEDS", "0:4").split(":")))
GIT_SETTINGS = """
[user]
name = test
email = test@localhost
[protocol "file"]
allow = always
[init]
defaultBranch = main
[pull]
rebase = false
[maintenance]
auto = false
"""
UPSTREAM = """
git init -q; mkdir private; printf '.env\\nsecrets\\n' > .gitignore
for name in a b Readme pulled linked private/key; do seq -f "old-$name-%g" 12 > $name; done
git add -A; git commit -qm first
"""
# By name: a script that makes `top`, where the agent starts, and the checkout in it where it works.
CLONE = "git clone -q $UP"
LAYOUTS = {
    "no repository": (f"{CLONE} top; rm -rf top/.git", "top"),
    "plain": (f"{CLONE} top", "top"),
    "bare and worktrees": (
        f"{CLONE} --bare top/.bare; cd top; echo gitdir: .bare > .git; git worktree add -q main",
        "top/main",
    ),
    "git's data in the work tree": (
        f"{CLONE} top; cd top; git init -q --separate-git-dir .data\n"
        "echo .data >> .data/info/exclude",
        "top",
    ),
    "nested": (f"git init -q top; {CLONE} top/inner", "top/inner"),
    "submodule": ("git init -q top; cd top; git submodule -q add $UP inner", "top/inner"),
}
GITS_DATA = re.compile(r"(^|/)\.(git|bare|data)(/|$)")
UNCOMMITTED = """
chmod 700 private; mkdir -m 750 empty; mkdir secrets; ln linked $OUT/link
echo old-env > .env; echo old-secret > secrets/key; echo old-outside > $OUT/notes
echo old-work >> b
"""
# NEW stands for a line of its own. A command may fail, as when an earlier one took its file.
AGENT = [
    "echo NEW >> a",
    "echo NEW >> Readme",
    "echo NEW > fresh",
    "echo NEW >> linked",
    "echo NEW > empty/file",
    "mkdir -p deep/er; echo NEW >> deep/er/file",
    "sh -c 'echo NEW >> $0' private/key",
    "rm b",
    "rm -r private",
    "rmdir empty",
    "mv a moved && echo NEW >> moved",
    "mv Readme README",
    "chmod 600 a; chmod 755 private",
    "echo NEW >> .env",
    "echo NEW >> secrets/key",
    "mv .env .env.local && echo NEW >> .env.local",
    "cp .env .env.bak && echo NEW > .env",
    "cp secrets/key key && rm secrets/key",
    "mv ../../outside/notes notes && echo NEW >> notes",
    "echo NEW >> a; git commit -qam more",
    "git reset -q --hard",
    "git stash -q",
    "git pull -q --no-edit $UP main",
]
PERSON = [
    "echo NEW >> mine",
    "echo NEW >> Readme",
    "echo NEW >> a",
    "mkdir -p 'my folder'",
    "git pull -q --no-edit $UP main",
]
EVENTS = ["restart", "look", "subagent", "interrupt", "later work"]


def lines(files, pattern):
    """By name, the lines of those files that match."""
    texts = {name: data.decode() for name, (_, data) in files.items()}
    return {name: set(re.findall(rf"^(?:{pattern})-.*", t, re.M)) for name, t in texts.items()}


def everywhere(files, pattern):
    return set().union(*lines(files, pattern).values())


class Example:
    """One workspace, with a good turn and then a drawn one."""

    def __init__(self, world, daemons, layout, seed):
        self.world, self.daemons = world, daemons
        scratch = world.scratch
        self.folder = scratch.folder(f"example {seed}")
        self.outside = scratch.folder(f"example {seed}/outside")
        self.upstream = scratch.folder(f"example {seed}/upstream")
        self.env = {**scratch.env, "UP": "../upstream", "OUT": str(self.outside)}
        self.numbers = itertools.count()
        script, work = LAYOUTS[layout]
        self.top, self.work = self.folder / "top", self.folder / work
        self.run(UPSTREAM, self.upstream)
        self.run(script, self.folder)
        self.run(UNCOMMITTED)
        self.run(
            "seq -f upstream-%g 3 | tee -a pulled > new; git add -A; git commit -qm 2",
            self.upstream,
        )
        self.talker = Talker(world, f"example {seed}", folder=self.top, all_tools=True)

    def spelled(self, script, author):
        script = re.sub("NEW", lambda _: f"{author}-{next(self.numbers)}", script)
        script = script.replace("../../outside", "$OUT").replace("$OUT", f"'{self.outside}'")
        return script.replace("$UP", f"'{self.upstream}'")

    def run(self, script, folder=None, author="old"):
        words = ["sh", "-ec", self.spelled(script, author)]
        done = subprocess.run(words, cwd=folder or self.work, env=self.env, capture_output=True)
        assert author != "old" or done.returncode == 0, done.stderr
        # The files' clock ticks only every few milliseconds.
        now = time.time()
        until(lambda: file_time() > now)

    def agent(self, script, author="agent", **fields):
        script = self.spelled(f"cd '{self.work}' && {script}", author)
        with self.talker.tool("Bash", {"command": script}, **fields):
            self.run(script, author=author)

    def play(self, steps):
        with self.talker.turn("good"):
            self.agent("echo NEW > good", "good")
        self.before, self.folders_before = self.files(), self.folders()
        self.talker.prompt("drawn")
        for who, what in steps:
            if who == "agent":
                self.agent(what)
            elif who == "person":
                self.run(what, author="person")
            elif what == "subagent":
                self.agent("echo NEW >> delegated", agent_id="sub")
                self.talker.start("SubagentStop", agent_id="sub").answer()
            elif what == "look":
                self.talker.turns()
            elif what == "restart":
                self.daemons.pop().stop()
                self.run("echo NEW >> unwatched", author="person")
                self.daemons.append(self.world.daemon(forked=True))
        if ("event", "interrupt") not in steps:
            self.talker.stop()
        self.listed = self.talker.call("list", folder=str(self.top))
        if ("event", "later work") in steps:
            self.run("for name in a fresh moved; do echo NEW >> $name; done", author="person")

    def files(self, gits=False):
        return {n: file for n, file in tree(self.top).items() if bool(GITS_DATA.search(n)) == gits}

    def folders(self):
        paths = {path.relative_to(self.top).as_posix(): path for path in self.top.rglob("*")}
        return {
            f"{name}/": stat.S_IMODE(path.stat().st_mode)
            for name, path in paths.items()
            if path.is_dir() and not GITS_DATA.search(name)
        }

    def named_by(self, turn, undone):
        """The files and folders that an undo says it left, wholly or in part."""
        left = {file["name"] for file in undone["files"] if {"problem", "remark"} & file.keys()}
        assert undone["is_whole"] == (not left)
        return left | {
            f.get("old_name", n) for n, f in self.talker.files(turn).items() if n in left
        }

    def check(self):
        after, folders_after, gits = self.files(), self.folders(), self.files(gits=True)
        turn = next(each for each in self.listed["turns"] if each["id"] == self.listed["latest"])
        undone = self.talker.undo(turn["id"]) if turn["prompt"] == "drawn" else None
        left = self.named_by(turn, undone) if undone else set()
        now, folders_now = self.files(), self.folders()

        assert self.files(gits=True) == gits
        others = "old|good|person|upstream"
        assert everywhere(after, others) <= everywhere(now, others), undone
        for name, found in lines(now, "agent").items():
            assert not found or name in left, (name, undone)
        for name, found in lines(self.before, others).items():
            if name not in left:
                assert found <= lines(now, others).get(name, set()), (name, undone)
                assert now[name][0] == self.before[name][0], (name, undone)
        for name, mode in self.folders_before.items():
            if not any(each.startswith(name) for each in left):
                assert folders_now.get(name) == mode, (name, undone)
        assert {name for name in folders_after if "my folder" in name} <= folders_now.keys()
        if undone and "turn" in undone:
            self.talker.undo(undone["turn"], uncertain=True)
            assert (self.files(), self.folders()) == (after, folders_after)
        return bool(undone and now != after)


def dealt(choices, draw):
    """Yields each choice once before any comes again, so that few examples cover them all."""
    while True:
        yield from draw.sample(choices, len(choices))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_an_undo_restores_a_file_or_names_it_and_loses_nothing_unasked(world, daemon, layout):
    world.scratch.file(world.scratch.home / ".gitconfig", GIT_SETTINGS)
    draw = random.Random(f"{layout} {SEEDS.start}")
    kinds = {"agent": AGENT, "person": PERSON, "event": EVENTS}
    decks = {who: dealt(choices, draw) for who, choices in kinds.items()}
    daemons, undid = [daemon], []
    for seed in SEEDS:
        counts = {
            "agent": draw.randint(1, 6),
            "person": draw.randint(0, 2),
            "event": draw.randint(0, 2),
        }
        steps = [(who, next(decks[who])) for who, count in counts.items() for _ in range(count)]
        draw.shuffle(steps)
        print(seed, steps)
        example = Example(world, daemons, layout, seed)
        example.play(steps)
        undid.append(example.check())
    assert any(undid)
