"""What we compute is what the real tools write, from the model's input or from ours."""

import json
from itertools import product
from pathlib import Path

import pytest

from server.edits import patching, replacing
from server.edits.file_edit import EditError
from server.edits.matching import Replacement
from tests.agents.patchers import Codex, Copilot
from tests.support.dialects import MATCHINGS, PATCH_DIALECTS
from tests.support.patches import patch, reviewed, written

CASES = Path(__file__).parents[1] / "server/edits/cases"
# Each shows a habit of some agent that the recorded cases do not.
ODD_PATCHES = [
    ("\nc\nh\ne\nx\n", [" ", " c", " h", "-e", " x"]),
    ("a\n\n", ["-a", "+b"]),
    ("a\r\nb\r\nc\r\nd\ne\nf\ng\n", ["-g", "+h"]),
    ("a\nb\r\nc\r\n", ["-c", "+d"]),
    ("", ["+a"]),
    ("\ufeffa\r\nb", [" a", "-b", "+c"]),
    ("a\rb\nc\n", ["-c", "+d"]),
    ("a\rb\rc\r", ["-b", "+d"]),
    ("a\0\nb\n", ["-b", "+c"]),
]
ODD_EDITS = [("a\nb\n", "a", ""), ("a\r\nb\r\n", "a\n", "c\n"), ("a b\nc\n", " b", "")]


def cases(name):
    return json.loads((CASES / name).read_bytes())["cases"]


def patches():
    yield from ((case["before"], case["patch"]) for case in cases("apply_patch_cases.json"))
    for before, lines in ODD_PATCHES:
        yield {"f.txt": before}, patch("*** Update File: f.txt", "@@", *lines)


def assert_writes(agent, calls, wanted):
    agent.once(*(calls[start : start + 20] for start in range(0, len(calls), 20)), through=())
    agent.finish()
    root = agent.scratch.workspace
    files = [path for path in root.rglob("*") if path.is_file()]
    assert {str(path.relative_to(root)): path.read_bytes().decode() for path in files} == wanted


@pytest.mark.parametrize("name", ["codex", "copilot"])
def test_patches(world, scratch, copilot_cache, name):
    agent = Codex(world) if name == "codex" else Copilot(world, copilot_cache)
    dialect = PATCH_DIALECTS[name.upper()]
    calls, wanted = [], {}
    for number, ((given, text), corrected) in enumerate(product(patches(), [False, True])):
        # Each case runs twice in a folder of its own: as the hook would leave it, and explicitly.
        before = {f"{number}/{file}": content for file, content in given.items()}
        text = text.replace("File: ", f"File: {number}/").replace("to: ", f"to: {number}/")
        try:
            files = reviewed(text, before, dialect)
            if corrected or not all(file.as_proposed for file in files):
                text = patching.explicit(files, dialect)
        except EditError:
            # The hook denies it, so the agent never runs it.
            continue
        for file, content in before.items():
            scratch.file(file, content)
        scratch.folder(scratch.workspace / str(number))
        calls.append(("apply_patch", text))
        wanted |= written(before, files)

    assert len(calls) > 50
    assert_writes(agent, calls, wanted)


def test_copilots_edit_tool(world, scratch, copilot_cache):
    agent, calls, wanted = Copilot(world, copilot_cache), [], {}
    agent.use_edit_tools()
    recorded = [
        (case["before"], case["old"], case["new"])
        for case in cases("edit_cases.json")
        if case["tool"] == "edit" and case["copilot"]["after"] != case["before"]
    ]
    for number, (before, *strings) in enumerate(recorded + ODD_EDITS):
        path, step = scratch.file(f"{number}.txt", before), Replacement(*strings)
        computed = replacing.replace(path.name, [step], MATCHINGS["COPILOT"]).compute(before)
        if not computed.exact:
            step = replacing.explicit(path.name, before, computed.text, MATCHINGS["COPILOT"])
        calls.append(("edit", {"path": str(path), "old_str": step.old, "new_str": step.new}))
        wanted[path.name] = computed.text

    assert_writes(agent, calls, wanted)
