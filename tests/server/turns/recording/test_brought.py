"""What a move of git's HEAD brought is told from what the agent wrote."""

import subprocess

import pytest

from tests.support.turns import LINES, Talker, git, with_lines

GIT = "git -c user.name=agent -c user.email=agent@localhost"


@pytest.fixture
def talker(world, daemon, scratch):
    """The workspace is on `main`. `up` changes line 20 of `a`, adds `new` and deletes `old`."""
    git(scratch, "init", "-b", "main")
    for name, text in {"a": LINES, "old": "old\n", "docs/b": "b\n"}.items():
        scratch.file(name, text)
    commit(scratch, "first")
    git(scratch, "checkout", "-b", "up")
    scratch.file("a", with_lines(_20="pulled"))
    scratch.file("new", "from upstream\n")
    (scratch.workspace / "old").unlink()
    commit(scratch, "upstream")
    git(scratch, "checkout", "main")
    return Talker(world, all_tools=True)


def commit(scratch, message, cwd=None):
    git(scratch, "add", "-A", cwd=cwd)
    git(scratch, "commit", "-m", message, cwd=cwd)


def text(scratch, name):
    return (scratch.workspace / name).read_bytes().decode()


@pytest.mark.parametrize("all_tools", [True, False])
def test_a_pull_in_another_terminal_is_left_out(world, talker, scratch, all_tools):
    talker = Talker(world, all_tools=all_tools)
    with talker.turn():
        talker.shell("echo own > own")
        git(scratch, "pull", ".", "up")
        talker.shell("sed -i s/line.2$/agent/ a")
    assert talker.doubts() == {"a": None, "own": None}
    talker.undo()
    assert git(scratch, "status", "--porcelain") == b""


@pytest.mark.parametrize(
    "then",
    [
        "git pull --rebase . up",
        "git merge --no-edit up",
        "git reset --soft HEAD~; git commit -m again; git rebase up",
        "git checkout --detach up; git commit --allow-empty -m more; git merge --no-edit main",
    ],
)
def test_the_agents_own_commit_is_its_work_and_what_it_pulls_is_not(talker, scratch, then):
    with talker.turn():
        talker.shell(f"sed -i s/line.2$/agent/ a; {GIT} commit -qam own")
        talker.shell(then.replace("git", GIT))
    assert talker.doubts() == {"a": None}
    talker.undo()
    assert git(scratch, "diff", "up") == b""


@pytest.mark.parametrize(
    "command", ["git checkout -f up", "git reset --hard up", "git stash -u; git merge up"]
)
def test_uncommitted_work_that_the_agents_git_destroyed_is_restored(talker, scratch, command):
    drafts = {"a": with_lines(_20="draft"), "old": "draft\n", "new": "mine\n", "docs/b": "draft\n"}
    for name, draft in drafts.items():
        scratch.file(name, draft)
    with talker.turn():
        for each in command.split(";"):
            talker.shell(each.replace("git", GIT))
    assert talker.doubts() == dict.fromkeys(drafts)
    talker.undo()
    assert {name: text(scratch, name) for name in drafts} == drafts


def test_a_reset_that_leaves_the_work_tree_brings_nothing(talker, scratch):
    git(scratch, "checkout", "up")
    with talker.turn():
        talker.shell("git reset -q main; sed -i s/line.2$/agent/ a; echo more >> new")
    assert talker.doubts() == {"a": None, "new": None}
    talker.undo()
    assert (text(scratch, "a"), text(scratch, "new")) == (
        with_lines(_20="pulled"),
        "from upstream\n",
    )


def test_an_agent_that_takes_back_what_it_pulled_has_changed_that_file(talker, scratch):
    with talker.turn():
        talker.shell("git merge up; sed -i 's/pulled/line 20/' a")
    assert talker.doubts() == {"a": None}
    talker.undo()
    assert git(scratch, "status", "--porcelain") == b""


def test_a_merge_that_stops_at_a_conflict_brings_the_other_files(talker, scratch):
    scratch.file("a", with_lines(_20="local"))
    commit(scratch, "local")
    with talker.turn():
        talker.shell(f"! {GIT} merge up")
        assert list(talker.files()) == ["a"]
        talker.shell(f"echo resolved > a; {GIT} commit -qam merged")
    assert talker.doubts() == {"a": "what git brought is mixed into it"}


def test_what_a_sparse_checkout_adds_or_hides_is_left_out(talker, scratch):
    scratch.file("lib/c", "c\n")
    commit(scratch, "lib")
    git(scratch, "sparse-checkout", "set", "lib")
    with talker.turn():
        talker.shell("git sparse-checkout set docs; echo more >> docs/b; rm old")
    assert talker.statuses() == {"docs/b": "modified", "old": "deleted"}


def test_a_pull_is_known_in_a_work_tree_with_crlf(talker, scratch):
    git(scratch, "config", "core.autocrlf", "true")
    (scratch.workspace / "a").unlink()
    git(scratch, "checkout", "a")
    with talker.turn():
        talker.shell("git merge up; sed -i 's/line 2\\r/agent\\r/' a")
    assert talker.doubts() == {"a": None}
    talker.undo()
    assert text(scratch, "a") == with_lines(_20="pulled").replace("\n", "\r\n")


def test_a_filter_is_never_run_and_its_file_is_uncertain(talker, scratch):
    scratch.file(".git/info/attributes", "new filter=shout\n")
    ran = scratch.root / "ran"
    git(scratch, "config", "filter.shout.smudge", f"echo >> '{ran}'; tr a-z A-Z".replace("%", "%%"))
    with talker.turn():
        talker.shell("git merge up")
    assert talker.doubts() == {"new": "what git brought is mixed into it"}
    assert ran.read_text() == "\n"


def test_a_move_that_no_reflog_has_is_uncertain(talker, scratch):
    git(scratch, "config", "core.logAllRefUpdates", "false")
    (scratch.workspace / ".git/logs/HEAD").unlink()
    with talker.turn():
        talker.shell("git checkout up; echo own > own")
    assert [name for name, doubt in talker.doubts().items() if not doubt] == ["own"]


def test_what_a_nested_repository_pulls_is_left_out(talker, scratch):
    git(scratch, "clone", ".", "inner")
    with talker.turn():
        talker.shell("cd inner; git merge origin/up; echo own > own")
    assert talker.statuses() == {"inner/own": "created"}


def test_an_agent_that_ends_the_persons_merge_wrote_only_its_resolution(talker, scratch):
    scratch.file("a", with_lines(_20="local"))
    commit(scratch, "local")
    subprocess.run([*GIT.split(), "merge", "up"], cwd=scratch.workspace, env=scratch.env)
    conflicted = text(scratch, "a")
    with talker.turn():
        talker.shell(f"echo resolved > a; {GIT} commit -qam merged")
    assert talker.doubts() == {"a": None}
    talker.undo()
    assert "<<<<<<<" in text(scratch, "a") == conflicted


def test_a_checkout_alone_is_a_turn_only_if_the_agent_ran_it(talker, scratch):
    with talker.turn("the person's"):
        git(scratch, "checkout", "up")
    with talker.turn("the agent's"):
        talker.shell("git checkout main")
    turns = [(turn["prompt"], turn["files"], turn["unrecorded"]) for turn in talker.turns()]
    assert turns == [("the agent's", 0, 3)]
