"""A day's reading with the real Claude Code: few interruptions, few keys, and no hunk twice."""

import re

import pytest

from tests.agents.claude import Claude
from tests.support.panel import Panel
from tests.support.turns import git
from tests.support.waiting import until

NAMES = [f"part{number}.py" for number in range(1, 8)]
# Three uses in the first file, and two in each other one.
USES = [(name, use) for name in NAMES for use in range(3 if name == NAMES[0] else 2)]


def source(name):
    return "".join(
        f"value_{use} = fetch_user({use})\n" + "".join(f"# Remark {use}.{n}\n" for n in range(20))
        for each, use in USES
        if each == name
    )


@pytest.fixture
def nvim(world, scratch):
    git(scratch, "init", "-q", "-b", "main")
    for name in NAMES:
        scratch.file(name, source(name))
    git(scratch, "add", ".")
    git(scratch, "commit", "-qm", "start")
    return world.neovim(NAMES[0], size=(160, 50))


def edits(scratch, *changes):
    """Claude Code edits only what it has read."""
    paths = {name: str(scratch.workspace / name) for name, _, _ in changes}
    return [("Read", {"file_path": path}) for path in paths.values()] + [
        ("Edit", {"file_path": paths[name], "old_string": old, "new_string": new})
        for name, old, new in changes
    ]


def test_fifteen_edits_cost_one_interruption_and_at_most_twenty_keys(world, nvim, scratch):
    claude = Claude(world)
    panel = Panel(nvim)
    keys = []

    def press(typed):
        keys.extend(re.findall(r"<\w+>|.", typed))
        nvim.keys(typed)

    renames = [(name, f"fetch_user({use})", f"load_user({use})") for name, use in USES]
    assert len(renames) == 15
    claude.ask(*edits(scratch, *renames))
    nvim.wait_for_preview("load_user(0)")
    press("gB")
    nvim.see("Claude Code changed 7 files", 90)
    claude.finish()
    assert len(nvim.events("Opened")) == 1

    # This Neovim has no mapping of the user's, so the command is typed, shortened as Vim allows.
    press(":CodeP<CR>")
    nvim.see(r"load_user\(0\) +✓ read")
    for name in NAMES:
        panel.at(name)
        for use in (use for each, use in USES if each == name):
            nvim.see(rf"{name} [\s\S]*\+ value_{use} = load_user")
        press("<Tab>")
    nvim.see("all is reviewed")
    press("gS")
    nvim.see("Staged 15 hunks in 7 files")
    press("q")
    nvim.wait_for("vim.fn.tabpagenr('$') == 1 and require('code_preview').status() == ''")

    assert len(keys) <= 20, keys
    assert git(scratch, "diff") == b""
    assert git(scratch, "diff", "--cached").count(b"load_user") == 15


def test_three_turns_are_read_commented_on_partly_rewound_and_staged(world, nvim, scratch):
    claude = Claude(world, "--permission-mode", "acceptEdits")
    nvim.keys(":CodePreview gate agent<CR>")
    nvim.see('gate = "agent"')
    panel = Panel(nvim)
    one, two, three = NAMES[:3]

    def turn(prompt, *changes):
        claude.ask(*edits(scratch, *changes), prompt=prompt)
        claude.finish()

    def read(name, line):
        """The one unread hunk of this file is offered, and passed."""
        panel.at(name)
        nvim.see(rf"{name} .* 1/\d hunks unread")
        assert line in panel.line()
        nvim.keys("<Tab>")

    turn("rename", (one, "fetch_user(0)", "load(0)"), (two, "fetch_user(0)", "load(0)"))
    nvim.see("changed 2 files")
    nvim.keys(":CodePreview review<CR>")
    panel.at(one)
    nvim.keys("gCcall it load_user<CR>")
    read(one, "load(0)")
    read(two, "load(0)")
    nvim.see("all is reviewed")
    panel.close()

    turn("go further", (one, "fetch_user(1)", "load_user(1)"))
    assert "call it load_user" in claude.model.heard()
    turn("add a cache", (one, "fetch_user(2)", "cached(2)"), (three, "fetch_user(1)", "cached(1)"))
    nvim.wait_for("require('code_preview').status() == '2 unread'")

    nvim.keys(":CodePreview review uncommitted<CR>")
    panel.at(one)
    nvim.see(r"load\(0\) +✓ read")
    nvim.see(rf"{one} .* 2/3 hunks unread")
    assert "load_user(1)" in panel.line()
    nvim.keys("<Tab>")
    read(three, "cached(1)")
    nvim.see("all is reviewed")

    panel.go_to_row("add a cache")
    nvim.keys("gZ")
    nvim.see(r"Undo 2 files\?")
    nvim.type("y")
    until(lambda: three not in panel.text(), nvim.screen)
    panel.see(rf"✓ {one} +\+2 -2\n ✓ {two}")
    nvim.keys("gS")
    nvim.see("Staged 3 hunks in 2 files")
    nvim.wait_for("require('code_preview').status() == ''")
    staged = git(scratch, "diff", "--cached", "-U0").decode()
    assert re.findall(r"^\+value.* = (.*)", staged, re.M) == ["load(0)", "load_user(1)", "load(0)"]
    assert git(scratch, "diff") == b""
    claude.ask(prompt="and now")
    until(lambda: re.search(r"undid|rewound", claude.model.heard()), claude.model.heard)
