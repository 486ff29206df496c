"""Going to a review's next file, against a preview of a file of the same size in that Neovim."""

from contextlib import ExitStack

from tests.benchmarks.speed.contestants import Ours
from tests.benchmarks.speed.texts import Case
from tests.support.panel import Panel
from tests.support.turns import git

SIZES = (200, 5_000)


def _one_size(samples, ours, case, rounds):
    scratch = ours.world.scratch
    nvim = ours.nvim
    for _ in range(rounds):
        samples.add("preview", case.lines, ours.run(case))
    files = sorted((case.sample(scratch.workspace) for _ in range(rounds + 1)), key=_name)
    git(scratch, "add", "-A")
    git(scratch, "commit", "-m", "old")
    for file in files:
        file.path.write_text(file.new)
    panel = Panel(nvim)
    panel.open("review uncommitted", _name(files[0]))
    for file in files[1:]:
        samples.add("next file", case.lines, nvim.measure(file, lambda: nvim.type("]f")))
    panel.close()
    git(scratch, "commit", "-am", "new")


def _name(sample):
    return sample.path.name


def measure(samples, rounds, sizes=SIZES):
    with ExitStack() as stack:
        ours = Ours(stack)
        git(ours.world.scratch, "init")
        ours.run(Case(200))
        for lines in sizes:
            _one_size(samples, ours, Case(lines), rounds)
