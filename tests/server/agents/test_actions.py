"""What every integration must tell the gate, in each agent's own payloads."""

import json
from pathlib import Path

import pytest

from protocol.hook import HookEvent
from server.agents import INTEGRATIONS
from server.gate.actions import (
    AgentStart,
    Allow,
    Resume,
    RunTool,
    SubagentEdge,
    ToolEnd,
    TurnEdge,
)
from server.install.wiring import ALL_TOOLS, SIGNATURE

IDS = {"session_id": "main", "sessionId": "main", "sessionID": "main"}
# The events before and after a tool, and a tool that only reads.
TOOL_EVENTS = {
    "claude": ("PreToolUse", "PostToolUse", "Read"),
    "codex": ("PreToolUse", "PostToolUse", "view_image"),
    "copilot": ("preToolUse", "postToolUse", "view"),
    "gemini": ("BeforeTool", "AfterTool", "read_file"),
    "opencode": ("tool.execute.before", "tool.execute.after", "read"),
    "pi": ("tool_call", "tool_result", "read"),
}
COPILOTS_SUBAGENT = {"agentId": "sub", "parentAgentId": "main"}
OPENCODES_SUBAGENT = {"sessionID": "sub", "parentID": "main"}


def action(agent, event, variables=None, **payload):
    return INTEGRATIONS[agent].action(HookEvent(event, IDS | payload, variables or {}))


def tool(name, **given):
    ids = {"tool_use_id": "call", "callID": "call"}
    return {"tool_name": name, "toolName": name, "tool": name, **ids, **given}


@pytest.mark.parametrize("agent", INTEGRATIONS)
def test_any_tool_that_could_write_has_a_start_and_an_end(agent):
    before, after, reader = TOOL_EVENTS[agent]
    given = tool("mcp__files__put", tool_input={"path": "a"})

    start, end = action(agent, before, **given), action(agent, after, **given)

    assert (type(start), type(end), start.key) == (RunTool, ToolEnd, end.key)
    assert action(agent, before, **tool(reader)) is action(agent, after, **tool(reader)) is None


def test_only_wiring_that_says_so_reports_all_tools():
    assert not action("claude", "Stop").reports_all_tools
    assert action("claude", "Stop", {ALL_TOOLS: "1"}).reports_all_tools


@pytest.mark.parametrize(
    ("agent", "event", "payload", "begins"),
    [
        ("claude", "SubagentStart", {"agent_id": "sub"}, True),
        ("claude", "SubagentStop", {"agent_id": "sub"}, False),
        ("codex", "UserPromptSubmit", {"agent_id": "sub"}, True),
        ("codex", "SubagentStop", {"agent_id": "sub"}, False),
        ("copilot", "subagentStart", COPILOTS_SUBAGENT, True),
        ("copilot", "userPromptSubmitted", COPILOTS_SUBAGENT | {"sessionId": "sub"}, True),
        ("copilot", "agentStop", COPILOTS_SUBAGENT | {"sessionId": "sub"}, False),
        ("opencode", "chat.message", OPENCODES_SUBAGENT, True),
        ("opencode", "session.idle", OPENCODES_SUBAGENT, False),
    ],
)
def test_a_subagents_prompt_and_stop_are_no_edges_of_the_turn(agent, event, payload, begins):
    edge = action(agent, event, **payload)

    assert (type(edge), edge.begins, edge.subagent) == (SubagentEdge, begins, "sub")
    assert (edge.parent or edge.conversation) == "main"


@pytest.mark.parametrize(
    ("agent", "payload"),
    [
        ("claude", {"prompt": "<task-notification>\ndone"}),
        ("copilot", {"prompt": "<system_notification>done"}),
        ("opencode", {"syntheticPrompt": True}),
    ],
)
def test_a_background_tasks_notice_is_no_prompt(agent, payload):
    integration = INTEGRATIONS[agent]

    assert type(action(agent, integration.prompt_event, **payload)) is Resume
    assert any(piece in json.dumps(payload) for piece in integration.not_a_prompt)
    asked = action(agent, integration.prompt_event, prompt="what is a <task-notification>?")
    assert (type(asked), asked.begins) == (TurnEdge, True)


@pytest.mark.parametrize(
    ("agent", "event"),
    [
        *((agent, "SessionStart") for agent in ("claude", "codex", "gemini")),
        ("copilot", "sessionStart"),
        ("opencode", "plugin.loaded"),
    ],
)
def test_an_agents_start_is_reported(agent, event):
    assert type(action(agent, event)) is AgentStart


@pytest.mark.parametrize(
    ("agent", "shell", "ended", "running"),
    [
        ("claude", "Bash", {"stdout": ""}, {"stdout": "", "backgroundTaskId": "b1"}),
        (
            "copilot",
            "bash",
            {"textResultForLlm": "\n<shellId: 0 completed with exit code 0>"},
            {"textResultForLlm": "<command started in background with shellId: 1>"},
        ),
        (
            "gemini",
            "run_shell_command",
            {"llmContent": "Output: (empty)"},
            {"llmContent": "Command is running in background. PID: 7."},
        ),
    ],
)
def test_a_command_that_outlasts_its_call_is_told_apart(agent, shell, ended, running):
    def end(result):
        given = tool(shell, toolArgs={"command": "make"}, tool_response=result, toolResult=result)
        return action(agent, TOOL_EVENTS[agent][1], **given)

    assert (end(ended).leaves_running, end(running).leaves_running) == (False, True)


@pytest.mark.parametrize(("tasks", "busy"), [(None, None), ([], False), ([{"id": "a"}], True)])
def test_a_stop_says_whether_work_goes_on(tasks, busy):
    assert action("claude", "Stop", background_tasks=tasks).busy is busy


@pytest.mark.parametrize(
    ("agent", "own", "reviewed"),
    [
        (
            "claude",
            [".claude/plans/a.md", ".claude/projects/-p/memory/MEMORY.md"],
            [".claude/CLAUDE.md", ".claude/settings.json", ".claude/projects/-p/memory/CLAUDE.md"],
        ),
        ("codex", [".codex/memories/a/b.md"], [".codex/AGENTS.md", ".claude/plans/a.md"]),
        ("copilot", [".copilot/session-state/id/plan.md"], [".copilot/copilot-instructions.md"]),
        (
            "gemini",
            [".gemini/tmp/p/id/plans/a.md", ".gemini/tmp/p/memory/a.md"],
            [".gemini/GEMINI.md"],
        ),
        ("opencode", [".local/share/opencode/plans/a.md"], ["project/.opencode/plans/a.md"]),
    ],
)
def test_only_plans_and_memory_in_its_own_home_are_an_agents_own(tmp_path, agent, own, reviewed):
    # The gate passes real paths, and a home folder may be a link.
    (real := tmp_path / "real").mkdir()
    (tmp_path / "home").symlink_to(real)
    given = tool(INTEGRATIONS[agent].edit_tools[0])

    proposal = action(agent, TOOL_EVENTS[agent][0], {"HOME": str(tmp_path / "home")}, **given)

    assert [name for name in own + reviewed if proposal.is_own(real / name)] == own


def test_claudes_home_is_the_one_that_its_hook_names(tmp_path):
    proposal = action("claude", "PreToolUse", {"CLAUDE_CONFIG_DIR": str(tmp_path)}, **tool("Write"))

    assert proposal.is_own(tmp_path / "plans/a.md")
    assert not proposal.is_own(Path.home() / ".claude/plans/a.md")


@pytest.mark.parametrize(
    ("mode", "group", "is_allowed"),
    [
        ("default", {"hooks": [{"command": SIGNATURE}]}, True),
        ("default", {"matcher": "Bash", "hooks": [{"command": "guard"}]}, True),
        ("default", {"matcher": "Edit|Write", "hooks": [{"command": "guard"}]}, False),
        ("default", {"matcher": "Edit, Write", "hooks": [{"command": "guard"}]}, False),
        (
            "default",
            {"matcher": "*", "hooks": [{"command": SIGNATURE}, {"command": "guard"}]},
            False,
        ),
        ("plan", {}, False),
    ],
)
@pytest.mark.parametrize("name", ["settings.json", "plugins/cache/market/guard/1/hooks/hooks.json"])
def test_claudes_prompt_is_answered_only_if_no_rule_could_object(
    scratch, name, mode, group, is_allowed
):
    scratch.file(
        scratch.home / ".claude" / name, json.dumps({"hooks": {"PermissionRequest": [group]}})
    )

    assert answers_claudes_prompt(scratch, mode) == is_allowed


def answers_claudes_prompt(scratch, mode="default"):
    payload = tool("Write", tool_input={}, permission_mode=mode, cwd=str(scratch.workspace))
    event = HookEvent("PermissionRequest", payload, scratch.env)
    return '"allow"' in json.dumps(INTEGRATIONS["claude"].reply(event, Allow()).output)


@pytest.mark.parametrize(
    "name",
    [
        "project/.claude/agents/team/guard.md",
        "project/.claude/commands/guard.md",
        "home/.claude/skills/guard/SKILL.md",
        "home/.claude/plugins/cache/market/guard/1/skills/guard/SKILL.md",
    ],
)
def test_a_hook_in_front_matter_counts_and_a_mention_below_it_does_not(scratch, name):
    hooks = "hooks:\r\n  PermissionRequest:\r\n"
    scratch.file(scratch.root / name, f"---\r\nname: guard\r\n---\r\n{hooks}")
    assert answers_claudes_prompt(scratch)

    scratch.file(scratch.root / name, f"\ufeff---\r\n{hooks}---\r\n")
    assert not answers_claudes_prompt(scratch)


def test_a_hook_in_a_file_that_a_plugins_manifest_names_counts(scratch):
    plugin = scratch.home / ".claude/plugins/cache/market/guard/1"
    scratch.file(plugin / ".claude-plugin/plugin.json", '{"hooks": "./guard.json"}')
    assert answers_claudes_prompt(scratch)

    hooks = {"PermissionRequest": [{"hooks": [{"command": "guard"}]}]}
    scratch.file(plugin / "guard.json", json.dumps({"hooks": hooks}))
    assert not answers_claudes_prompt(scratch)
