import pytest

from server.endpoints.sharing import shared_path


@pytest.mark.parametrize(
    ("folder", "name", "is_shared"),
    [
        ("code/a", "code/a/.github/ci.yml", True),
        ("code/a/sub", "code/a/main.py", True),
        ("code/tree", "code/a/main.py", True),
        ("code/a", "code/a/.env", False),
        ("code/a", "code/b/main.py", False),
        ("code/b", "notes.txt", False),
        (".", "notes.txt", True),
        (".", ".config/gh/hosts.yml", False),
        ("..", ".config/gh/hosts.yml", False),
        (".config/nvim", ".config/nvim/init.lua", True),
    ],
)
def test_only_the_workspaces_files_are_shared(scratch, monkeypatch, folder, name, is_shared):
    home = scratch.home
    monkeypatch.setenv("HOME", str(home))
    # The home is a repository of dotfiles, and `tree` is a worktree of `a`.
    for made in (".git", "code/a/.git", "code/tree"):
        (home / made).mkdir(parents=True)
    (home / "code/tree/.git").write_text(f"gitdir: {home}/code/a/.git\n")
    found = shared_path(str(home / name), [(home / folder).resolve()])
    assert found == (home / name if is_shared else None)
