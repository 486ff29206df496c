"""Installs the program away from the checkout, and runs the demo, which needs all of it."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib import metadata
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

from server.version import COMMIT
from tests.support.neovim import nvim_program

CHECKOUT = Path(__file__).resolve().parent.parent


def run(scratch, *command, env=None):
    where = {"cwd": scratch.workspace, "env": scratch.environ(env)}
    done = subprocess.run(list(map(str, command)), **where, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def without_npm(scratch):
    if not (git := scratch.folder("bin") / "git").exists():
        git.symlink_to(shutil.which("git"))
    return {"PATH": git.parent}


def wheel(scratch, env=None):
    """Built from the source distribution, so that is tested too."""
    folder = scratch.folder("dist")
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, CHECKOUT]
    run(scratch, *build, env=env or without_npm(scratch))
    (built,) = folder.glob("*.whl")
    return built


def git_url(scratch):
    """A repository of its own, so that changes which are not committed yet count."""
    folder = scratch.folder("source")
    run(scratch, "git", "init", folder)
    git = ["git", "-C", CHECKOUT, "--git-dir", folder / ".git", "--work-tree", CHECKOUT]
    run(scratch, *git, "add", "--all")
    run(scratch, *git, "-c", "user.name=T", "-c", "user.email=t@example.com", "commit", "-m", "All")
    return f"git+{folder.as_uri()}"


def link_requirements(distribution, site):
    """Stands for a download: only what the package declares, from this environment."""
    for requirement in map(Requirement, distribution.requires or []):
        if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
            needed = metadata.distribution(requirement.name)
            for name in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
                if not (site / name).exists():
                    (site / name).symlink_to(needed.locate_file(name))
            link_requirements(needed, site)


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_copy_reviews_edits_in_neovim(scratch, source):
    prefix = scratch.root / "installed"
    venv.create(prefix, symlinks=True)
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--ignore-installed"]
    # pip and the build backend are borrowed for this one command.
    borrowed = {"PYTHONPATH": sysconfig.get_path("purelib"), **without_npm(scratch)}
    install = [prefix / "bin/python", "-m", "pip", "install", *offline, source(scratch)]
    run(scratch, *install, env=borrowed)
    (site,) = prefix.glob("lib/python*/site-packages")
    (installed,) = metadata.distributions(path=[str(site)])
    link_requirements(installed, site)
    # A project may well have a package with one of our generic names.
    scratch.file("server/__init__.py", "raise SystemExit('the wrong server')")

    path = f"{Path(nvim_program()).parent}{os.pathsep}{os.defpath}"
    printed = run(scratch, prefix / "bin/code-preview", "demo", env={"PATH": path})

    commit = COMMIT
    if source is git_url:
        commit = run(scratch, "git", "-C", scratch.root / "source", "rev-parse", "HEAD")[:7]
    assert installed.version.partition("+g")[2] == commit
    version = run(scratch, prefix / "bin/code-preview", "--version")
    assert version == f"code-preview {installed.version}\n"
    assert "+ FREE_FROM = 5000" in printed
    assert printed.endswith("and so are the files on disk.\n")
    for words in (["web"], ["demo", "--web"]):
        command = [prefix / "bin/code-preview", *words]
        done = subprocess.run(command, env=scratch.environ(), capture_output=True, text=True)
        assert (done.returncode, "Install Node.js" in done.stderr) == (1, True)
    runtime = Path("nvim_bridge/runtime")
    assert files_in(site / runtime) == files_in(CHECKOUT / runtime)


def files_in(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("platforms", "has_grid"),
    [
        (["manylinux_2_36_aarch64", "manylinux_2_27_aarch64"], True),
        (["macosx_14_0_arm64", "macosx_13_0_arm64"], True),
        (["musllinux_1_2_x86_64", "linux_x86_64"], False),
        (["manylinux_2_17_x86_64"], False),
        (["manylinux_2_27_s390x"], False),
        (["macosx_12_0_arm64"], False),
        (["win_amd64"], False),
    ],
)
def test_pyghostty_is_required_only_where_it_has_a_wheel(monkeypatch, platforms, has_grid):
    monkeypatch.setattr("packaging.tags.platform_tags", lambda: iter(platforms))

    names = WheelBuilder(str(CHECKOUT)).metadata.core.dependencies_complex.values()

    assert "pynvim" in {each.name for each in names}
    assert ("pyghostty" in {each.name for each in names}) == has_grid
