"""Which files a snapshot holds."""

import os

import pytest

from protocol.errors import LimitError, TurnError
from server.turns.store import scope
from server.turns.store.git_data import GIT_DATA, GitData

ORIGIN = "git init -q -b main ../origin; (cd ../origin; echo a > a; git add a; git commit -qm a)"
LAYOUTS = {
    "bare and worktrees": (
        "git clone -q --bare ../origin .bare; echo gitdir: ./.bare > .git; git worktree add -q w",
        ".bare",
    ),
    "separate git dir": ("git clone -q --separate-git-dir=data ../origin w", "data"),
    "worktree in a bare repository": (
        "git clone -q --bare ../origin r; git -C r worktree add -q w; ln -s r/w w",
        "r",
    ),
}


@pytest.mark.parametrize(("setup", "data"), LAYOUTS.values(), ids=LAYOUTS)
async def test_gits_data_is_not_recorded_wherever_it_lies(store, scratch, setup, data):
    store.sh(f"{ORIGIN}; {setup}")
    file = (scratch.workspace / "w/a").resolve().relative_to(scratch.workspace).as_posix()

    assert await store.turn("cd w; echo b >> a; git commit -qam b") == {file: "modified"}
    assert (await store.recorded() - {"w"}, store.unrecorded) == ({file}, {})
    covers = GitData(scratch.workspace).covers
    assert all(map(covers, [f"{data}/HEAD", f"{data}/refs/heads/gone", "w/.git", ".GIT/config"]))
    assert not covers(file)
    assert await store.snapshots.why_unrecorded(f"{data}/config") == GIT_DATA


async def test_a_workspace_inside_gits_data_is_refused(store, scratch):
    store.sh("git init -q --bare r; mkdir -p r/hooks; touch r/hooks/x")
    store.open(scratch.workspace / "r")
    assert await store.recorded() == set()
    store.open(scratch.workspace / "r/hooks")
    with pytest.raises(TurnError, match="is in git's own data"):
        await store.workspace.snapshot()


async def test_submodules_and_nested_repositories_are_recorded_by_their_own_rules(store):
    store.sh(
        f"""{ORIGIN}; git init -q; printf '*.log\\nvendored/\\n' > .gitignore
        git submodule -q add ../origin sub; git commit -qm sub; git worktree add -q trees/one
        git init -q vendored; git clone -q ../origin nested; cd nested
        echo local > .git/info/exclude; echo out/ > .gitignore
        mkdir out; echo 1 > out/tracked; git add -f out/tracked"""
    )
    assert await store.turn(
        """touch a.log vendored/a trees/one/b nested/local nested/out/junk nested/a.log
        echo 2 > nested/out/tracked; cd sub; echo b >> a; git commit -qam b"""
    ) == {"sub/a": "modified", "nested/a.log": "created", "nested/out/tracked": "modified"}

    old, new = [(await store.snapshots.extras(each)).heads for each in (store.start, store.end)]
    assert new["sub/"] == store.sh("git -C sub rev-parse HEAD").strip()
    assert {top: old[top] == new[top] for top in new} == {"": True, "nested/": True, "sub/": False}
    names = ["nested/local", "nested/out/tracked", "sub/new.log", "vendored/a", "trees/one/b"]
    assert [await store.snapshots.why_unrecorded(name) for name in names] == [
        "git ignores it",
        None,
        None,
        "git ignores it",
        "it is in another worktree",
    ]


async def test_nested_repositories_that_do_not_fit_cost_only_themselves(store, monkeypatch):
    monkeypatch.setattr("server.turns.store.listing.WORKSPACE_FILES", 3)
    assert await store.turn("touch a; git init -q big; cd big; touch 1 2 3") == {"a": "created"}
    assert store.unrecorded == {
        "big/": "it is a repository that would make the workspace too large"
    }


async def test_a_workspace_that_was_too_large_for_a_while_takes_new_repositories(
    store, monkeypatch
):
    monkeypatch.setattr("server.turns.store.listing.WORKSPACE_FILES", 3)
    monkeypatch.setattr("server.turns.store.workspace._REST", 0)
    with pytest.raises(LimitError):
        await store.turn("touch 1 2 3 4")
    store.sh("rm 1 2 3 4")
    assert await store.turn("git init -q small; touch small/a") == {"small/a": "created"}


async def test_an_ignored_folder_keeps_the_rules_of_the_repository_around_it(store, scratch):
    patterns = "tmp/\r\ntmp/work/*\r\n*.log\r\n!keep.log\r\n/top\r\ntmp/*/only\r\n**/deep/x\r\n"
    scratch.file(".gitignore", patterns)
    scratch.file("tmp/.gitignore", "*\n/work/built/\n")
    store.sh("git init -q; echo local > .git/info/exclude")
    hidden = [".env", "a.log", "only", "deep/x", "built/a", "local", "sub/b.log"]
    shown = ["code", "keep.log", "top", "sub/only", "deep/y"]
    for name in hidden + shown:
        scratch.file(f"tmp/work/{name}", "")

    store.open(await scope.root_of(scratch.workspace / "tmp/work", {}))
    assert await store.recorded() == {*shown}


@pytest.mark.parametrize("refusal", ["another owner", "broken config"])
async def test_a_checkout_that_git_refuses_keeps_its_ignore_rules(
    store, scratch, monkeypatch, refusal
):
    store.sh(
        """git init -q; echo '*.log' > .gitignore; echo local > .git/info/exclude
        echo mine > ~/ignore; git config --global core.excludesFile '~/ignore'
        mkdir sub; touch a.log tracked.log local mine sub/a; git add -f tracked.log"""
    )
    expected = {".gitignore", "sub/a"}
    if refusal == "broken config":
        scratch.file(".git/config", "[")
    else:
        # Git's own switch for this, since only root could give the folder away.
        scratch_environment = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"}
        monkeypatch.setattr("server.turns.store.git._ENVIRONMENT", scratch_environment)
        assert "dubious" in store.sh("GIT_TEST_ASSUME_DIFFERENT_OWNER=1 git status 2>&1 || true")
        expected.add("tracked.log")

    assert await scope.root_of(scratch.workspace / "sub", {}) == scratch.workspace
    assert await store.recorded() == expected


@pytest.mark.parametrize("whose", ["daemon", "agent"])
async def test_git_config_global_is_followed(store, scratch, monkeypatch, whose):
    store.sh(
        """git init -q; touch a b secret; echo secret > ~/first; printf 'secret\\nb\\n' > ~/second
        git config -f ~/config include.path more; git config -f ~/more core.excludesFile ~/first"""
    )
    if whose == "daemon":
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(scratch.home / "config"))
    else:
        given = {"GIT_CONFIG_GLOBAL": str(scratch.home / "config"), "API_KEY": "hidden"}
        store.workspace.use_environment(given)
    assert await store.recorded() == {"a", "b"}
    assert "hidden" not in (store.folder / "workspace.json").read_text()

    store.sh("git config -f ~/more core.excludesFile ~/second")
    assert await store.recorded() == {"a"}
    store.open(scratch.workspace)
    assert await store.recorded() == {"a"}


def test_the_ignore_rules_are_those_of_the_hooks_environment(world, talker, scratch):
    scratch.file("secret", "")
    (scratch.home / "ignore").write_text("secret\n")
    (scratch.home / "config").write_text("[core]\nexcludesFile = ~/ignore\n")
    payload = {"session_id": talker.session, "cwd": str(scratch.workspace), "prompt": "go"}
    env = {"GIT_CONFIG_GLOBAL": str(scratch.home / "config")}
    world.hook("claude", "UserPromptSubmit", payload, env=env).answer()
    talker.shell("echo a | tee a > secret")
    talker.stop()
    assert talker.statuses() == {"a": "created"}


async def test_patterns_ignore_case_where_the_repository_does(store):
    store.sh("git init -q; echo .env > .gitignore; touch .ENV")
    assert await store.recorded() == {".gitignore", ".ENV"}
    store.sh("git config core.ignoreCase true")
    assert await store.recorded() == {".gitignore"}


async def test_a_gitignore_that_ignores_itself_is_followed(store):
    store.sh("mkdir cache; echo '*' > cache/.gitignore; touch cache/a")
    assert await store.recorded() == set()
    store.sh("echo .gitignore > cache/.gitignore")
    assert await store.recorded() == {"cache/a"}


async def test_special_files_and_links_to_folders_are_not_entered(store, scratch):
    os.mkfifo(scratch.workspace / "pipe")
    scratch.folder("outside").joinpath("a").touch()
    assert await store.turn("ln -s ../outside link") == {"link": "created"}
    assert await store.snapshots.why_unrecorded("link/a") == "it lies behind a symlink"
