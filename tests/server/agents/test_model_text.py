"""What each integration finds in a transcript that is late, huge, damaged or of another form."""

import json
import os

import pytest

from protocol.hook import HookEvent
from server.agents import INTEGRATIONS
from server.agents.transcripts import TAIL_BYTES
from server.review.explanation import passage
from tests.support.claude_hooks import reply


def lines(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records)


def codex(call, text):
    said = {"type": "message", "role": "assistant"}
    said["content"] = [{"type": "output_text", "text": text}]
    items = [said] * bool(text) + [{"type": "custom_tool_call", "call_id": call}]
    return lines(*({"type": "response_item", "payload": item} for item in items))


def copilot(call, text):
    data = {"content": text, "toolRequests": [{"toolCallId": text, "arguments": {"path": call}}]}
    return lines({"type": "assistant.message", "data": data})


def gemini(call, text):
    return lines({"type": "gemini", "content": text, "toolCalls": [{"args": {"path": call}}]})


REPLIES = {"claude": reply, "codex": codex, "copilot": copilot, "gemini": gemini}
# Each agent passes over the other's record.
TOOL_ENDED = lines(
    {"type": "response_item", "payload": {"type": "custom_tool_call_output"}},
    {"type": "tool.execution_complete", "data": {"toolCallId": "Earlier."}},
)


@pytest.fixture
def path(scratch):
    return scratch.folder("agent/session-state/one") / "events.jsonl"


def found(agent, path):
    payload = {"transcript_path": str(path), "tool_use_id": "call", "session_id": "one"}
    payload |= {"sessionId": "one", "toolArgs": {"path": "call"}, "tool_input": {"path": "call"}}
    event = HookEvent("", payload, {"COPILOT_HOME": str(path.parents[2])})
    return INTEGRATIONS[agent].model_text(event)


@pytest.mark.parametrize("agent", REPLIES)
def test_only_the_reply_that_made_the_call_counts(agent, path):
    earlier = REPLIES[agent]("other", "Earlier.") + TOOL_ENDED
    assert found(agent, path) is None
    path.write_text(earlier)
    assert found(agent, path) is None
    path.write_text(earlier + REPLIES[agent]("call", ""))
    assert found(agent, path) == ""
    path.write_text(earlier + REPLIES[agent]("call", "Now.") + REPLIES[agent]("next", "Later."))
    assert found(agent, path) == "Now."


@pytest.mark.parametrize("agent", REPLIES)
def test_a_huge_or_damaged_transcript_gives_what_can_be_read(agent, path):
    odd = [{"type": "assistant", "message": 1}, {"type": "gemini", "toolCalls": [None]}, [], 7]
    with path.open("wb") as file:
        file.seek(256 * TAIL_BYTES)
        file.write(b"\n" + (REPLIES[agent]("call", "Now.") + lines(*odd)).encode() + b'{"\xff')
    assert found(agent, path) == "Now."
    path.unlink()
    os.mkfifo(path)
    assert found(agent, path) is None


def test_copilots_equal_call_that_has_ended_is_not_taken_for_a_late_one(path):
    path.write_text(copilot("call", "Earlier.") + TOOL_ENDED)
    assert found("copilot", path) is None


def test_a_passage_is_bounded_and_can_be_sent():
    long = passage("Model", "one\r\n two\ud800 " + "x" * 100_000)
    assert long.brief.startswith("one two? x")
    assert (len(long.brief), len(long.text), long.text[-1]) == (201, 20_000, "…")
    assert passage("Model", " \n") is None


def test_geminis_interrupt_outlasts_the_cancelled_tools_result_but_not_a_prompt(tmp_path):
    file = tmp_path / "chat.jsonl"
    prompt = {"type": "user", "content": [{"text": "go on"}]}
    result = {"type": "user", "content": [{"functionResponse": {"name": "run_shell_command"}}]}
    cancelled = {"type": "info", "content": "Request cancelled."}

    def was_interrupted(*records):
        file.write_text(lines(*records))
        event = HookEvent("BeforeTool", {"transcript_path": str(file)})
        return INTEGRATIONS["gemini"].was_interrupted(event)

    assert was_interrupted(prompt, cancelled, result)
    assert not was_interrupted(prompt, cancelled, result, prompt, result)
