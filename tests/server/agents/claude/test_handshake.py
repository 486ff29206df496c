import json
import os
import socket as sockets

import psutil
import pytest
from websockets import InvalidStatus

from protocol import mcp
from protocol import tools as models
from tests.support.agent import TOKEN_HEADER, open_socket


def refusal(daemon, **options):
    with pytest.raises(InvalidStatus) as refused, open_socket(daemon, **options):
        pass
    return refused.value.response.status_code, refused.value.response.body.decode()


def test_the_daemon_listens_on_loopback_alone(daemon):
    held = psutil.Process(daemon.process.pid).net_connections("inet")

    listening = [s.laddr for s in held if s.status == "LISTEN"]
    assert ("127.0.0.1", daemon.port) in listening
    assert {address.ip for address in listening} == {"127.0.0.1"}


@pytest.mark.parametrize("sent", [b"", b"not HTTP\r\n\r\n", b"GET /sse HTTP/1.1\r\n\r\n"])
def test_a_look_at_the_port_is_no_error(daemon, scratch, connect, sent):
    with sockets.create_connection(("127.0.0.1", daemon.port)) as link:
        link.sendall(sent)
        link.shutdown(sockets.SHUT_WR)
        assert b" 101 " not in link.recv(4096)

    assert connect().request("ping").reply()["result"] == {}
    assert [entry for entry in scratch.log() if entry["level"] == "error"] == []


def test_the_subprotocol_is_selected(daemon):
    with open_socket(daemon, subprotocols=["other", "mcp"]) as socket:
        assert socket.subprotocol == "mcp"


@pytest.mark.parametrize("offered", [None, ["other"]])
def test_a_client_without_the_subprotocol_is_refused(daemon, offered):
    status, body = refusal(daemon, subprotocols=offered)

    assert status == 400
    assert "subprotocol" in body


@pytest.mark.parametrize(
    "tokens", [[], [""], ["wrong"], ["{:.63}"], ["{}0"], ["é"], ["{}", "wrong"]], ids=str
)
def test_anything_but_the_token_is_refused(daemon, tokens):
    headers = [(TOKEN_HEADER, token.format(daemon.token)) for token in tokens]

    status, body = refusal(daemon, additional_headers=headers)

    assert status == 401
    assert "authToken" in body


@pytest.mark.parametrize("origin", ["https://example.com", "http://127.0.0.1", "null", ""])
def test_any_origin_is_refused_even_with_the_token(daemon, origin):
    status, body = refusal(daemon, origin=origin)

    assert status == 403
    assert "Origin" in body


@pytest.mark.parametrize(
    ("asked", "given"), [*((v, v) for v in mcp.VERSIONS), ("1999-01-01", "2025-11-25")]
)
def test_the_version_is_agreed(agent, asked, given):
    result = agent.request("initialize", protocolVersion=asked).reply()["result"]

    assert result["protocolVersion"] == given
    assert result["capabilities"] == {"tools": {}}
    assert result["serverInfo"]["name"] == "code-preview"


def test_an_agent_is_listed_with_what_it_said_of_itself(daemon, connect, folder):
    connect(name="Named", pid=os.getpid())

    listed = [(each["name"], each["pid"], each["folder"]) for each in daemon.status()["agents"]]
    assert ("Named", os.getpid(), str(folder)) in listed


def test_an_agent_whose_pid_is_gone_is_served(connect, path):
    assert connect(pid=2**31 - 1).open_diff(path, "new\n").is_pending()


def test_the_tools_are_listed_from_their_models(agent):
    listed = {tool["name"]: tool for tool in agent.request("tools/list").reply()["result"]["tools"]}

    assert len(listed) == 11
    for name, tool in listed.items():
        model = getattr(models, "CloseTab" if name == "close_tab" else name[0].upper() + name[1:])
        assert tool["inputSchema"] == model.model_json_schema()
        assert tool["description"] == model.__doc__
    assert listed["openFile"]["inputSchema"]["required"] == ["filePath"]


@pytest.mark.parametrize(
    "name",
    [
        "getDiagnostics",
        "openFile",
        "getCurrentSelection",
        "getLatestSelection",
        "getOpenEditors",
        "checkDocumentDirty",
        "saveDocument",
    ],
)
def test_an_editor_tool_says_that_there_is_no_neovim(agent, path, name):
    error = agent.tool(name, filePath=str(path)).error()

    assert error["code"] == -32003
    assert "No Neovim" in error["message"]


def test_the_workspaces_need_no_neovim(agent, daemon, scratch):
    answer = agent.tool("getWorkspaceFolders").json()

    assert answer["rootPath"] == str(scratch.workspace)
    assert [folder["uri"] for folder in answer["folders"]] == [scratch.workspace.as_uri()]
    assert json.loads(daemon.lockfile.read_text())["workspaceFolders"] == [answer["rootPath"]]
