"""A turn names what it changed outside its record, and follows its agent into other worktrees."""

import json
import shutil

import pytest

from tests.support.turns import Talker, git

GIT = "git -c user.name=agent -c user.email=agent@localhost"


@pytest.fixture
def talker(world, daemon, scratch):
    git(scratch, "init", "-b", "main")
    scratch.file(".gitignore", ".env\nbuild/\n")
    scratch.file("a", "one\n")
    git(scratch, "add", "-A")
    git(scratch, "commit", "-m", "first")
    return Talker(world, all_tools=True)


def unrecorded(talker):
    (file,) = talker.scratch.state.glob(f"turns/*/turns/{talker.latest()['id']}.json")
    return json.loads(file.read_text())["unrecorded"]


def test_each_path_that_a_tool_named_and_changed_out_of_the_record_is_named(talker, scratch):
    outside = scratch.folder("outside")
    (scratch.workspace / "link").symlink_to(outside)
    for name in (".env", "build/deep/out", "build/same"):
        scratch.file(name, "old\n")
    with talker.turn():
        talker.shell(
            "echo two > a; echo A=1 >> .env; echo x > build/deep/out; echo y > link/b;"
            "echo z > /dev/null; false && rm build/same; echo t > build/t; rm build/t"
        )
    assert talker.statuses() == {"a": "modified"}
    causes = unrecorded(talker)
    assert sorted(causes) == [".env", str(outside / "b"), "build/deep/out"]
    assert "ignore" in causes[".env"]
    assert "outside" in causes[str(outside / "b")]


@pytest.mark.parametrize(("name", "named"), [(".env", ".env"), ("build/out", "build/")])
def test_a_turn_whose_script_changed_only_ignored_files_is_the_latest(talker, scratch, name, named):
    scratch.file(".env", "old\n")
    scratch.file("script", f"mkdir -p build; echo new > {name}\n" if "/" in name else "echo > .env")
    with talker.turn("good"):
        talker.shell("echo two > a")
    with talker.turn("ignored"):
        talker.shell("sh script")
    with talker.turn("only a question"):
        scratch.file(".env", "by the person\n")

    assert (talker.latest()["prompt"], list(unrecorded(talker))) == ("ignored", [named])
    scratch.cli("turn", "undo", "--yes")
    assert (scratch.workspace / "a").read_text() == "two\n"


@pytest.mark.parametrize("place", ["project/.claude/worktrees/one", "beside"])
def test_a_worktree_that_is_entered_in_mid_turn_gets_a_turn(world, talker, scratch, place):
    worktree = scratch.root / place
    with talker.turn("move over"):
        talker.shell("echo two > a")
        with talker.tool("EnterWorktree"):
            git(scratch, "worktree", "add", worktree)
        talker.folder = worktree
        talker.shell("echo there > a")

    main = Talker(world)
    assert (talker.latest()["prompt"], talker.doubts()) == ("move over", {"a": None})
    assert main.doubts() == {"a": None}
    ((name, cause),) = unrecorded(main).items()
    assert (scratch.workspace / name, talker.latest()["id"] in cause) == (worktree, True)
    talker.undo()
    assert [(top / "a").read_text() for top in (scratch.workspace, worktree)] == ["two\n", "one\n"]

    with talker.turn("stay there"):
        talker.shell("echo again > a")
    assert [each.latest()["prompt"] for each in (main, talker)] == ["move over", "stay there"]


def test_a_subagents_commit_in_a_worktree_is_the_agents_work_once_merged(world, talker, scratch):
    worktree = scratch.workspace / ".claude/worktrees/sub"
    subagent = Talker(world, folder=worktree, all_tools=True)
    with talker.turn():
        git(scratch, "worktree", "add", worktree)
        subagent.shell(f"echo two > a; {GIT} commit -qam own", agent_id="helper")
        subagent.start("SubagentStop", agent_id="helper").answer()
        talker.shell("git worktree remove .claude/worktrees/sub; git merge sub")
    assert talker.doubts() == {"a": None}
    assert talker.latest()["ending"] == "stopped"


def test_the_agents_own_git_configuration_says_what_is_ignored(talker, scratch):
    (scratch.home / "excludes").write_text("secret\n")
    (scratch.home / "own").write_text(f'[core]\nexcludesFile = "{scratch.home}/excludes"\n')
    talker.env["GIT_CONFIG_GLOBAL"] = str(scratch.home / "own")
    with talker.turn():
        talker.shell("echo key > secret; echo two > a")
    assert (talker.statuses(), list(unrecorded(talker))) == ({"a": "modified"}, ["secret"])


def test_a_turn_may_change_only_a_folder_and_keeps_its_folders_if_it_goes_on(talker, scratch):
    with talker.turn("only a question"):
        scratch.folder("project/mine")
    with talker.turn("folders"):
        talker.shell("mkdir empty")
    assert [turn["prompt"] for turn in talker.turns()] == ["folders"]
    talker.shell("echo b > empty/b")
    talker.stop()
    talker.undo()
    assert [(scratch.workspace / name).exists() for name in ("mine", "empty")] == [True, False]


def test_a_repository_that_the_agent_made_or_removed_is_named(talker, scratch):
    scratch.file("old/file", "text\n")
    git(scratch, "init", "old")
    with talker.turn():
        git(scratch, "init", "mine")
        talker.shell("rm -rf old; git clone -q . new")

    assert unrecorded(talker) == dict.fromkeys(["new/.git", "old/.git"], "it is git's own data")
    assert not talker.undo()["is_whole"]
    assert (scratch.workspace / "old/file").read_text() == "text\n"


def test_a_change_to_a_file_that_stops_being_ignored_is_named(talker, scratch):
    scratch.file(".env", "old\n")
    with talker.turn():
        talker.shell("echo > .gitignore; echo new > .env")
    assert unrecorded(talker) == {".env": "git ignored it when the turn began"}


def test_the_files_that_a_command_names_cost_no_git_each(world, scratch):
    calls = scratch.root / "calls"
    script = f'#!/bin/sh\necho >> "{calls}"\nexec "{shutil.which("git")}" "$@"\n'
    scratch.file(scratch.folder("bin") / "git", script).chmod(0o755)
    world.daemon(env={"PATH": f"{scratch.root}/bin:{scratch.env['PATH']}"})
    scratch.file(".gitignore", "*.o\n")
    for number in range(100):
        scratch.file(f"{number}.o", "")
        scratch.file(f"{number}.c", "")
    talker = Talker(world, all_tools=True)
    with talker.turn():
        talker.shell("rm *.o; sed -i s/absent/x/ *.c")
    assert len(unrecorded(talker)) == 100
    assert 0 < len(calls.read_bytes()) < 100
