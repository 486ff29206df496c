"""What the model is told: in which order, how much at once, and never a secret."""

from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server.gate.outbox import Note, Outbox
from server.review import wording
from tests.support.claude_hooks import denial, said
from tests.support.turns import Talker
from tests.support.waiting import until

KEY = "sk-" + "a1B2" * 6


def send(outbox, room, *, delivered=True):
    call = SimpleNamespace(on_answered=[])
    text = outbox.send(call, outbox.waiting(), room)
    for listener in call.on_answered:
        listener(delivered)
    return text


def test_a_note_leaves_only_once_it_is_delivered():
    outbox, removed = Outbox(), []
    outbox.add([Note("hello", stored_as=1, on_delivery=lambda: removed.append(1))])

    assert send(outbox, 1000, delivered=False) == "hello"
    assert (outbox.add([Note("hello", stored_as=1)]), removed) == ([], [])
    assert [send(outbox, 1000), send(outbox, 1000), removed] == ["hello", "", [1]]


def test_a_note_on_its_way_is_given_to_no_second_hook():
    outbox = Outbox()
    outbox.add([Note("hello")])

    assert outbox.send(SimpleNamespace(on_answered=[]), outbox.waiting(), 1000) == "hello"
    assert send(outbox, 1000) == ""


@settings(max_examples=60)
@given(st.lists(st.tuples(st.booleans(), st.integers(1, 900)), max_size=8), st.integers(300, 3000))
def test_the_persons_words_come_first_and_whole_and_no_answer_passes_the_limit(sizes, room):
    notes = [
        f"The user commented on a:1:\n{'é' * size}"
        if is_comment
        else wording.with_diff("It was corrected.", "語" * size, "a")
        for is_comment, size in sizes
    ]
    outbox = Outbox()
    outbox.add(map(Note, notes))

    answers = list(iter(lambda: send(outbox, room), ""))

    assert all(len(answer.encode()) <= room for answer in answers)
    assert "".join(answers).count("é") == "".join(notes).count("é")
    assert "".join(answers).count("It was corrected.") == "".join(notes).count("It was corrected.")
    assert all("The user commented" not in a.partition("It was corrected.")[2] for a in answers)
    assert outbox.waiting() == []


@pytest.mark.parametrize(
    ("name", "typed"), [(".env", "swordfish"), ("link", "swordfish"), ("settings.py", KEY)]
)
def test_a_correction_and_a_comment_quote_no_secret(review, claude, name, typed):
    (review.scratch.workspace / "link").symlink_to(".env")
    hook = claude("PreToolUse", "Write", {"file_path": name, "content": "KEY=\n"})
    review.nvim.wait_for_preview("KEY=")
    review.nvim.keys(f"A{typed}<Esc>gCfilled in<CR>:w<CR>")

    answer = said(hook)
    assert answer["updatedInput"]["content"] == f"KEY={typed}\n"
    assert typed not in answer["additionalContext"]
    assert "corrected the change to" in answer["additionalContext"]
    assert ":1 of the proposal:\nfilled in" in answer["additionalContext"]


def test_a_secret_that_could_reach_the_agent_only_in_a_note_is_refused(world, review):
    patch = "*** Begin Patch\n*** Add File: .env\n+KEY=\n*** End Patch"
    call = {"tool_name": "apply_patch", "tool_input": {"command": patch}}
    hook = world.hook("codex", "PermissionRequest", call)
    review.nvim.wait_for_preview("KEY=")
    review.nvim.keys("Aswordfish<Esc>:w<CR>")

    until(lambda: "the text is private" in review.nvim.messages(), review.nvim.screen)
    review.nvim.keys(":CodePreview reject<CR>")
    assert "swordfish" not in denial(hook)


def test_an_undo_of_a_hunk_quotes_no_secret(world, daemon, scratch):
    scratch.file("secrets.yml", "password: swordfish\na: 1\nb: 1\n")
    talker = Talker(world)
    with talker.turn():
        talker.shell("printf 'password: swordfish\\na: 2\\nb: 2\\n' > secrets.yml")
    kept = {"action": "keep", "text": "password: swordfish\na: 1\nb: 2\n"}
    comment = {"line": 1, "end_line": 1, "text": "leave this", "quote": "password: swordfish"}
    talker.call(
        "decide", turn=talker.latest()["id"], name="secrets.yml", comments=[comment], **kept
    )

    told = talker.prompt()

    assert told.startswith("The user commented on secrets.yml:1:\nleave this")
    assert "undid part of your earlier change to secrets.yml" in told
    assert "swordfish" not in told


def test_a_subagents_correction_is_told_to_that_subagent(review, claude):
    given = {"file_path": "a", "content": "text\n"}
    hook = claude("PermissionRequest", "Write", given, agent_id="helper")
    review.nvim.wait_for_preview("text")
    review.nvim.keys("A!<Esc>:w<CR>")
    hook.answer()

    assert claude("PostToolUse", "Bash", {"command": "ls"}).answer() == {}
    told = said(claude("PostToolUse", "Write", given, agent_id="helper"))
    assert "+text!" in told["additionalContext"]
