"""Puts each known fault into a copy of the replace loop, and shows which tests catch it."""

import os
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parent.parent
TARGET = Path("server/review/registry.py")
TESTS = [f"tests/server/review/test_registry{kind}.py" for kind in ("", "_machine", "_walk")]
_COPIED = ("protocol", "nvim_bridge", "server", "tools", "tests")
# Running out of time catches nothing. The tests end an endless loop by counting its lookups.
_SECONDS = 300

LOOP = """
while (earlier := self._by_tab.get(key)) is not None:
    self._answer(earlier, Withdrawn())
    self._remove(earlier)
"""
MUTANTS = {
    "it runs once": """
if (earlier := self._by_tab.get(key)) is not None:
    self._answer(earlier, Withdrawn())
    self._remove(earlier)
""",
    "it removes what it did not answer": """
while (earlier := self._by_tab.get(key)) is not None:
    self._answer(earlier, Withdrawn())
    self._remove(self._by_tab.get(key, earlier))
""",
    "it does not look again": """
earlier = self._by_tab.get(key)
while key in self._by_tab:
    self._answer(earlier, Withdrawn())
    self._remove(earlier)
""",
    "it does not reject": """
while (earlier := self._by_tab.get(key)) is not None:
    self._remove(earlier)
""",
    "it does not remove": """
while (earlier := self._by_tab.get(key)) is not None:
    self._answer(earlier, Withdrawn())
""",
    "it rejects only on the first pass": """
first = True
while (earlier := self._by_tab.get(key)) is not None:
    if first:
        self._answer(earlier, Withdrawn())
    first = False
    self._remove(earlier)
""",
}


class InconclusiveError(Exception):
    """The run shows nothing about the tests."""


def mutate(source: str, mutant: str) -> str:
    loop, fault = (textwrap.indent(code, " " * 8) for code in (LOOP, mutant))
    if source.count(loop) != 1:
        raise InconclusiveError(f"The replace loop in {TARGET} has changed: update LOOP, MUTANTS")
    return source.replace(loop, fault)


def _failures(copy: Path, source: str) -> dict[str, str]:
    """Run the tests on this source. Return the first line of each failure, by test."""
    (copy / TARGET).write_text(source)
    report = copy / "report.xml"
    report.unlink(missing_ok=True)
    # -B: two mutants of one size, written within a second, would share their bytecode.
    command = [sys.executable, "-B", "-m", "pytest", "--timeout=0", "--tb=line", *TESTS]
    try:
        run = subprocess.run(
            [*command, f"--junitxml={report}"],
            cwd=copy,
            env={"HOME": str(copy), "PATH": os.defpath},
            capture_output=True,
            text=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise InconclusiveError(f"The tests hung for {_SECONDS} seconds") from None
    cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
    failures = {
        f"{case.attrib['classname'].split('.')[3]}::{case.attrib['name']}": message.split("\n")[0]
        for case in cases
        for message in (failure.attrib["message"] for failure in case.findall("failure"))
    }
    if run.returncode != bool(failures):
        raise InconclusiveError(f"The tests did not run:\n{run.stdout}{run.stderr}")
    return failures


def _count_survivors(copy: Path) -> int:
    source = (copy / TARGET).read_text()
    mutated = {name: mutate(source, mutant) for name, mutant in MUTANTS.items()}
    if failures := _failures(copy, source):
        raise InconclusiveError(f"The tests fail with no fault put in: {failures}")
    print("With no fault, the tests pass.")
    survivors = 0
    for name, text in mutated.items():
        failures = _failures(copy, text)
        survivors += not failures
        print(f"\n{name}: {'caught' if failures else 'SURVIVED'}")
        for test, message in failures.items():
            print(f"  {test}: {message.removeprefix('Failed: ')}", flush=True)
    print(f"\n{len(mutated) - survivors} of {len(mutated)} faults caught.")
    return survivors


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for name in _COPIED:
            shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copy(ROOT / "pyproject.toml", copy)
        try:
            return 1 if _count_survivors(copy) else 0
        except InconclusiveError as error:
            print(error, file=sys.stderr)
            return 2


if __name__ == "__main__":
    raise SystemExit(main())
