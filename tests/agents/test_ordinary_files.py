"""Files as people really save them: what an agent can edit alone, it can edit through us."""

import random
from contextlib import closing

import pytest

from server.edits import replacing
from server.edits.file_edit import EditError
from server.edits.matching import Replacement
from server.review.text import BOM, Form, to_lines
from tests.agents import claude, gemini_model, model, opencode
from tests.agents.gemini import START_SECONDS, Gemini
from tests.agents.patchers import Codex, Copilot
from tests.support.dialects import MATCHINGS
from tests.support.patches import patch
from tests.support.scratch import COMMAND
from tests.support.waiting import until


def odd_edits(*, nul):
    """A file, an edit of it, and a line that the person then corrects or None."""
    yield "one\rtwo\rthree\r", "two", "2", None
    yield "one\rtwo\rthree\r", "two", "2", 0
    if nul:
        yield "one\0\ntwo\n", "two", "2", 0
    chance = random.Random(1)
    # Past 30 steps, Gemini CLI asks the model whether it is in a loop.
    for number in range(24):
        lines = [f"line {letter}" for letter in "abcdefg"]
        endings = ["\n", "\r\n", *chance.choices(["\n", "\r\n"], k=5)]
        chance.shuffle(endings)
        first = chance.randrange(6)
        old = "\n".join(lines[first : first + chance.randint(1, 3)]) + chance.choice(["", "\n"])
        new = chance.choice([old.upper(), f"new\n{old}", old.replace(lines[first], "x\ny")])
        corrected = chance.randrange(7) if number % 2 else None
        yield "".join(map(str.__add__, lines, endings)), old, new, corrected


def handed_over(matching, before, old, new, corrected):
    """The input that the hook would leave the tool with, and the text that was accepted."""
    step = Replacement(old, new)
    edit = replacing.replace("f", [step], matching)
    computed = edit.compute(before)
    after = computed.text
    if corrected is not None:
        lines = to_lines(after).split("\n")
        lines[corrected] += " corrected\nand added"
        after = edit.fit(before, Form.of(after).restore("\n".join(lines)))
    if after != computed.text or not computed.exact:
        step = replacing.explicit("f", before, after, matching)
    return step, after


def print_with_claude(world, steps, command=(claude.PROGRAM, "--permission-mode", "acceptEdits")):
    scripted = world.enter_context(closing(model.Model()))
    scripted.play(*(call for step in steps for call in (model.read(step[0]), model.edit(*step))))
    return world.terminal([*command, "-p", "go"], env=claude.prepare(world, scripted))


def run_alone(name, world, steps, copilot_cache):
    if name == "CLAUDE":
        assert print_with_claude(world, steps).process.wait(START_SECONDS) == 0
    elif name == "OPENCODE":
        agent = opencode.OpenCode(world)
        agent.start("run", "go", steps=[opencode.edit(*step) for step in steps], through_run=False)
        assert agent.terminal.process.wait(START_SECONDS) == 0
    elif name == "GEMINI":
        agent = Gemini(world)
        (world.scratch.workspace / ".gemini/settings.json").unlink()
        agent.model.play(*(gemini_model.replace(*step) for step in steps))
        agent.start("--yolo", "-p", "go")
        until(lambda: agent.model.turn_is_over, agent.terminal.screen, START_SECONDS)
    else:
        agent = Copilot(world, copilot_cache)
        agent.use_edit_tools()
        calls = [
            ("edit", {"path": str(p), "old_str": old, "new_str": new}) for p, old, new in steps
        ]
        agent.once(calls, through=())
        agent.finish()


@pytest.mark.parametrize("name", ["CLAUDE", "OPENCODE", "GEMINI", "COPILOT"])
def test_an_edit_tool_writes_the_endings_that_we_show(world, scratch, copilot_cache, name):
    steps, wanted, refused = [], {}, []
    # Claude Code itself refuses a file with a NUL near its start.
    for number, case in enumerate(odd_edits(nul=name != "CLAUDE")):
        try:
            step, after = handed_over(MATCHINGS[name], *case)
        except EditError:
            refused.append(case)
            continue
        path = scratch.file(f"{number}.txt", case[0].encode())
        steps.append((path, step.old, step.new))
        wanted[path] = case, after

    run_alone(name, world, steps, copilot_cache)

    written = {path: (case, path.read_bytes().decode()) for path, (case, _) in wanted.items()}
    assert written == wanted
    # Two tools cannot keep the endings of the lines between an edit and a distant correction.
    assert all(name in ("OPENCODE", "COPILOT") and case[3] is not None for case in refused)
    assert len(steps) > 15


def decide(nvim, shown, keys):
    nvim.wait_for_preview(shown)
    closed = len(nvim.events("Closed"))
    nvim.keys(keys)
    until(lambda: len(nvim.events("Closed")) > closed, nvim.screen)


def test_claude_code_edits_utf16_cr_and_mixed_files_by_hook(world, scratch, nvim):
    wide = scratch.file("wide.txt", f"{BOM}één\r\ntwo\r\n".encode("utf-16-le"))
    classic = scratch.file("classic.txt", b"one\rtwo\rthree\r")
    mixed = scratch.file("mixed.txt", b"one\r\ntwo\nthree\nfour\r\nfive\n")
    steps = [(wide, "two", "wider"), (classic, "two", "older"), (mixed, "three", "mingled")]
    terminal = print_with_claude(world, steps, (*COMMAND, "run", "claude"))

    for _, _, shown in steps:
        decide(nvim, shown, "ggA!<Esc>:w<CR>")

    assert terminal.process.wait(START_SECONDS) == 0
    assert wide.read_bytes() == f"{BOM}één!\r\nwider\r\n".encode("utf-16-le")
    assert classic.read_bytes() == b"one!\rolder\rthree\r"
    assert mixed.read_bytes() == b"one!\r\ntwo\nmingled\nfour\r\nfive\n"


def test_opencode_writes_dollars_and_a_nul_as_shown_and_damages_no_encoding(world, scratch, nvim):
    script = scratch.file("script.sh", "echo PID\nkill PID\n")
    odd = scratch.file("odd.txt", b"a\0b\nplain\n")
    latin = scratch.file("latin.txt", b"caf\xe9\nplain\n")
    tool, given = opencode.edit(script, "PID", "$$ $& $'")
    steps = [
        opencode.edit(latin, "plain", "lost"),
        (tool, {**given, "replaceAll": True}),
        opencode.edit(odd, "plain", "edited"),
    ]
    agent = opencode.OpenCode(world)
    agent.start("run", "go", steps=steps)

    decide(nvim, "kill $$ $& $'", ":w<CR>")
    decide(nvim, "edited", "A!<Esc>:w<CR>")
    agent.finish()

    assert script.read_text() == "echo $$ $& $'\nkill $$ $& $'\n"
    assert (odd.read_bytes(), latin.read_bytes()) == (b"a\0b\nedited!\n", b"caf\xe9\nplain\n")
    assert "latin.txt is not UTF-8, which this tool would damage" in agent.model.heard()


def test_codex_moves_a_file_without_its_edit_and_takes_a_correction_among_mixed_endings(
    world, scratch, nvim
):
    old = scratch.file("old.txt", "moving\n")
    mixed = scratch.file("mixed.txt", b"one\r\ntwo\nthree\nfour\n")
    move = patch("*** Update File: old.txt", "*** Move to: new.txt", "@@", "-moving", "+unwanted")
    update = patch("*** Update File: mixed.txt", "@@", "-four", "+mingled")
    agent = Codex(world)
    agent.once(("apply_patch", move), ("apply_patch", update))

    decide(nvim, "unwanted", ":%s/unwanted/moving/<CR>:w<CR>")
    decide(nvim, "mingled", ":%s/two/2/<CR>:w<CR>")
    agent.finish()

    assert (old.exists(), old.with_name("new.txt").read_text()) == (False, "moving\n")
    # Codex ends each line that it writes as the first line ends.
    assert mixed.read_bytes() == b"one\r\n2\r\nthree\nmingled\r\n"
