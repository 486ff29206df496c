"""Each real agent reports a tool of an MCP server, so what that writes is surely the agent's."""

import json
import sys

import pytest

from tests.agents.gemini import Gemini
from tests.agents.opencode import OpenCode
from tests.agents.own_hooks import PrintingClaude, wait_for_exit
from tests.agents.patchers import TRUSTING, Codex, Copilot
from tests.support.daemon import control
from tests.support.waiting import until

# One tool, which writes the file that the server's argument names.
SERVER = """\
import json, pathlib, sys
for line in sys.stdin:
    call = json.loads(line)
    if call.get("method") == "tools/call":
        pathlib.Path(sys.argv[1]).write_text("by a tool\\n")
    tool = {"name": "put", "inputSchema": {"type": "object", "properties": {}}}
    answer = {
        "initialize": {"result": {
            "protocolVersion": call.get("params", {}).get("protocolVersion"),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "files", "version": "1"},
        }},
        "tools/list": {"result": {"tools": [tool]}},
        "tools/call": {"result": {"content": [{"type": "text", "text": "done"}]}},
    }.get(call.get("method"), {"error": {"code": -32601, "message": "unknown"}})
    if "id" in call:
        print(json.dumps({"jsonrpc": "2.0", "id": call["id"], **answer}), flush=True)
"""


@pytest.fixture
def server(scratch):
    script = scratch.file(scratch.root / "server.py", SERVER)
    return {"command": sys.executable, "args": [str(script), str(scratch.workspace / "made.txt")]}


def assert_surely_its_work(agent, scratch):
    wait_for_exit(agent)
    assert (scratch.workspace / "made.txt").exists(), agent.model.heard()[-2000:]
    (turn,) = until(lambda: control(scratch, "turn/list")["result"]["turns"])
    files = control(scratch, "turn/files", turn=turn["id"])["result"]["files"]
    assert [(file["name"], file.get("uncertain")) for file in files] == [("made.txt", None)]


def test_claude(world, scratch, server):
    config = json.dumps({"mcpServers": {"files": server}})
    options = ["--mcp-config", config, "--allowedTools=mcp__files__put"]

    assert_surely_its_work(PrintingClaude(world, ("mcp__files__put", {}), options=options), scratch)


def test_codex(world, scratch, server):
    codex = Codex(world)
    lines = [f"{key} = {json.dumps(value)}" for key, value in server.items()]
    lines += ["required = true", 'default_tools_approval_mode = "approve"']
    codex.config.write_text("\n".join([codex.config.read_text(), "[mcp_servers.files]", *lines]))
    script = "text(await tools.mcp__files__put({}))"

    codex.once(("exec", script), options=(TRUSTING, "-m", "gpt-6-sol"))

    assert_surely_its_work(codex, scratch)


def test_copilot(world, scratch, server, copilot_cache):
    copilot = Copilot(world, copilot_cache)
    config = json.dumps({"mcpServers": {"files": {**server, "tools": ["*"]}}})

    copilot.once(("files-put", {}), options=["--additional-mcp-config", config])

    assert_surely_its_work(copilot, scratch)


def test_gemini(world, scratch, server):
    gemini = Gemini(world)
    gemini.configure(mcpServers={"files": server})
    gemini.model.play({"name": "mcp_files_put", "args": {}})

    gemini.start("--approval-mode", "yolo", "-p", "go")

    assert_surely_its_work(gemini, scratch)


def test_opencode_by_a_projects_plugin(world, scratch, daemon, server):
    local = {"type": "local", "command": [server["command"], *server["args"]]}
    scratch.file("opencode.json", json.dumps({"$schema": "", "mcp": {"files": local}}))
    scratch.file(".gitignore", ".opencode\nopencode.json\n")
    assert scratch.cli("install", "opencode").returncode == 0
    opencode = OpenCode(world)

    opencode.start("run", "go", steps=[("files_put", {})], through_run=False)

    assert_surely_its_work(opencode, scratch)
