"""The real edit tools of OpenCode 2 and pi, without us, write what we would have shown."""

import pytest

from protocol.hook import HookEvent
from server.agents import INTEGRATIONS
from server.edits.file_edit import EditError, Reviewed
from server.gate.actions import Allow
from server.review.text import Form, to_lines
from tests.agents.opencode import PATCHING_MODEL, OpenCode2, patch
from tests.agents.own_hooks import wait_for_exit
from tests.agents.pi import Pi
from tests.agents.test_ordinary_files import odd_edits

LONG = "".join(f"line {number}\n" for number in range(3000))
# A file, an old text and a new one. Both tools make these edits.
MADE = [
    ("one\ntwo", "two", "$& $$ $1"),
    ("\ufeffone\r\ntwo\r\n", "one\ntwo", "1\n2\n3"),
    ("one\r\ntwo\r\n", "\ntwo", " two"),
    ("one\ntwo\n", "one\r\ntwo", "1\r\n2"),
    ("one  \ntwo\n", "one\ntwo", "1\n2"),
    ("say “hi” – now\n", 'say "hi" - now', "done"),
    ("one\ntwo\n", "one\ntwo\n", ""),
    (LONG, "line 1500\n", "middle\n"),
]
# Both refuse these.
REFUSED = [
    ("one\none\n", "one", "1"),
    ("one\n", "", "1"),
    ("", "", "1"),
    ("a\n    one\n    two\n", "one\ntwo", "1\n2"),
]


class Case:
    """One call on one file: what we show of it, and what we hand the tool after an accept."""

    def __init__(self, agent, path, call):
        self.path, self.call = path, call
        self._before = path.read_bytes().decode()
        self._integration = INTEGRATIONS[agent.name]
        tool, given = call
        payload = {"tool": tool, "args": given, "major": 2, "toolName": tool, "input": given}
        self._event = HookEvent(next(iter(self._integration.waiting_events)), payload)

    def accept(self, corrected_line):
        """Return the call that is then made, and the accepted text."""
        (edit,) = self._integration.action(self._event).edits()
        computed = edit.compute(self._before)
        after = computed.text
        if corrected_line is not None:
            lines = to_lines(after).split("\n")
            lines[corrected_line] += " corrected\nand added"
            after = edit.fit(self._before, Form.of(after).restore("\n".join(lines)))
        is_same = computed.exact and after == computed.text
        allow = Allow([Reviewed(edit, self._before, after, is_same)], as_proposed=is_same)
        answer = self._integration.reply(self._event, allow).output
        tool, given = self.call
        return (
            answer.get("tool", tool),
            given | answer.get("args", answer.get("input", {})),
        ), after


def run_alone(agent, planned):
    """`planned` has a path, a call and the text that the file must then have."""
    alone = ["--standalone"] * isinstance(agent, OpenCode2)
    calls = [call for _, call, _ in planned]
    agent.start(*alone, *agent.PRINTING, steps=[calls], through_run=False)
    wait_for_exit(agent)
    wrong = [(c, p.read_bytes(), t) for p, c, t in planned if p.read_bytes().decode() != t]
    assert wrong == []


@pytest.mark.parametrize("kind", [OpenCode2, Pi])
def test_an_edit(world, scratch, kind):
    agent = kind(world)
    planned = []

    def case(before, *texts, **more):
        path = scratch.file(f"{len(planned)}.txt", before)
        return Case(agent, path, agent.edit(path, *texts, **more))

    for *texts, corrected in [*odd_edits(nul=True), *((*each, 0) for each in MADE)]:
        each = case(*texts)
        planned.append((each.path, *each.accept(corrected)))
    refused = list(REFUSED)
    made = list(MADE)
    if kind is Pi:
        made += [("a\nb\nc\n", "c", "a", "a", "c"), ("a\r\nb\nc\r\n", "a", "1\n2", "b", "3\n4")]
        refused += [("a\nb\n", "a", "c", "c", "d"), ("a\nb\nc\n", "a\nb", "1", "b\nc", "2")]
    else:
        made += [("a\r\nb\r\n", "a\r\nb\r\n", "a\nb\n"), ("a\r\nb\nc\r\n", "a\nb\nc", "1\nb\n3")]
        each = case("a b a\n", "a", "$$", replaceAll=True)
        planned.append((each.path, *each.accept(None)))
    for texts in made:
        each = case(*texts)
        # The model's own call gives what is shown, even where we would hand over another.
        planned.append((each.path, each.call, each.accept(None)[1]))
    for texts in refused:
        each = case(*texts)
        with pytest.raises(EditError):
            each.accept(None)
        planned.append((each.path, each.call, texts[0]))

    run_alone(agent, planned)


def test_a_patch_of_opencode_2(world, scratch):
    agent = OpenCode2(world, model=PATCHING_MODEL)
    planned = []
    texts = (
        "one\ntwo\n",
        "\ufeffone\r\ntwo\r\n",
        "one\r\ntwo\nend\r\n",
        "one\ntwo\n\n",
        "one\ntwo",
    )
    for before in texts:
        for corrected in (None, 0):
            path = scratch.file(f"{len(planned)}.txt", before)
            _, given = patch(f"*** Update File: {path.name}", "@@", " one", "-two", "+2")
            planned.append((path, *Case(agent, path, ("patch", given)).accept(corrected)))

    run_alone(agent, planned)
