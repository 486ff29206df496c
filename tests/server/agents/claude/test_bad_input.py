import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server.agents.claude.ide.handshake import methods, tools
from tests.support.raw_agent import diff_call

PING = {"jsonrpc": "2.0", "id": "after", "method": "ping"}
PONG = {"jsonrpc": "2.0", "id": "after", "result": {}}
FIELDS = ["old_file_path", "new_file_path", "new_file_contents", "tab_name"]


def refused(raw, message):
    """The id, code and text of a message's error, once the connection is seen to live on."""
    raw.send(message)
    reply = raw.read()
    raw.send(PING)
    assert raw.read() == PONG
    return reply["id"], reply["error"]["code"], reply["error"]["message"]


def call(method, **params):
    return {"jsonrpc": "2.0", "id": 7, "method": method, "params": params}


MESSAGES = {
    "broken": (b'{"id": 7,', None, -32700, "Invalid JSON"),
    "open string": (b'{"id": "7', None, -32700, "Unterminated string"),
    "empty": (b"", None, -32700, "Invalid JSON"),
    "endless integer": (b"1" * 5000, None, -32700, "4300 digits"),
    "batch": ([PING], None, -32600, "batches"),
    "scalar": (7, None, -32600, "JSON object"),
    "no version": ({"id": 7, "method": "ping"}, 7, -32600, "jsonrpc"),
    "no method": ({"jsonrpc": "2.0", "id": 7}, 7, -32600, "method"),
    "method a number": (call(1), 7, -32600, "method"),
    "params a list": ({**call("ping"), "params": [1]}, 7, -32600, "params"),
    "id null": ({**PING, "id": None}, None, -32600, "id:"),
    "id true": ({**PING, "id": True}, None, -32600, "id:"),
    "id too long": ({**PING, "id": "x" * 4097}, None, -32600, "4,096"),
    "bad response": ({"jsonrpc": "2.0", "id": 7, "result": 1}, None, -32600, "result"),
    "unknown method": (call("frob"), 7, -32601, "frob"),
    "surrogate method": (call("\ud800"), 7, -32601, "Unknown method"),
    "unknown tool": (call("tools/call", name="frob"), 7, -32602, "Unknown tool: frob"),
    "no tool": (call("tools/call"), 7, -32602, "name"),
    "arguments a list": (call("tools/call", name="openDiff", arguments=[]), 7, -32602, "arguments"),
    "no protocolVersion": (call("initialize"), 7, -32602, "protocolVersion"),
    "no filePath": (call("tools/call", name="saveDocument"), 7, -32602, "filePath"),
    "empty path": (diff_call(7, "", "a"), 7, -32602, "new_file_path"),
    "NUL in a path": (diff_call(7, "/a\0b", "a"), 7, -32602, "NUL"),
    "long path": (diff_call(7, "/a" * 2049, "a"), 7, -32602, "4,096 characters"),
    "long tab name": (diff_call(7, "/a", "a", "t" * 4097), 7, -32602, "tab_name: longer"),
    "quoted NUL": (
        call("tools/call", name="getDiagnostics", arguments={"uri": "file:///a%00"}),
        *(7, -32001, "NUL"),
    ),
}


@pytest.mark.parametrize(("message", "to", "code", "named"), MESSAGES.values(), ids=MESSAGES)
def test_a_bad_message_gets_an_error_that_names_the_cause(raw, message, to, code, named):
    request_id, given_code, text = refused(raw, message)

    assert (request_id, given_code) == (to, code)
    assert named in text


@pytest.mark.parametrize("field", FIELDS)
@pytest.mark.parametrize(
    ("value", "cause"),
    [(..., "required"), (1, "string"), (None, "string"), ("a\ud800", "lone surrogate")],
    ids=["missing", "number", "null", "surrogate"],
)
def test_a_bad_field_is_named(raw, path, field, value, cause):
    message = diff_call(7, path, "new\n")
    arguments = message["params"]["arguments"]
    del arguments[field]
    arguments |= {} if value is ... else {field: value}

    request_id, code, text = refused(raw, message)

    assert (request_id, code) == (7, -32602)
    assert [name for name in FIELDS if name in text] == [field]
    assert cause in text


PATHS = {
    "is a folder": lambda path: path.mkdir(),
    "is a FIFO": os.mkfifo,
    "is a device": lambda path: path.symlink_to(os.devnull),
    "is unreadable: Too many levels": lambda path: path.symlink_to(path),
    "is unreadable: Not a directory": lambda path: path.symlink_to("a.txt/inside"),
    "is unreadable: File name too long": lambda path: path.symlink_to("x" * 300),
}


@pytest.mark.parametrize("field", FIELDS[:2])
@pytest.mark.parametrize("cause", PATHS)
def test_a_path_that_is_no_readable_file_says_what_it_is(raw, path, field, cause):
    PATHS[cause](path.with_name("odd"))
    message = diff_call(7, path, "new\n")
    message["params"]["arguments"][field] = str(path.with_name("odd"))

    request_id, code, text = refused(raw, message)

    assert (request_id, code) == (7, -32001)
    assert cause in text


def test_a_refused_call_does_not_replace_a_preview(agent, propose, path):
    waiting, _ = propose(path)

    assert agent.open_diff(path.parent, "new\n").error()["code"] == -32001
    assert waiting.is_pending()


def test_bad_notifications_and_stray_responses_get_no_reply(raw):
    raw.send(
        {"jsonrpc": "2.0", "method": "frob"},
        {"jsonrpc": "2.0", "method": "ide_connected", "params": {"pid": "one"}},
        {"jsonrpc": "2.0", "method": "notifications/cancelled"},
        {"jsonrpc": "2.0", "id": 99, "result": {}},
        PING,
    )

    assert raw.read() == PONG


def test_a_binary_frame_is_read_as_utf8(agent):
    agent.socket.send(b'"\xff"')
    agent.socket.send(json.dumps(PING).encode())
    agent.request("ping").reply()

    assert agent.replies["after"] == [PONG]
    assert agent.replies[None][0]["error"]["message"] == "Invalid JSON: byte 1 is not UTF-8"


@pytest.mark.parametrize(
    ("frame", "code", "cause"),
    [
        (b"\x81\x81\0\0\0\0\xff", 1007, "invalid start byte"),
        (b"\x83\x80\0\0\0\0", 1002, "invalid opcode"),
        (b"\x88\x85\0\0\0\0\x03\xe8bye", 1000, "bye"),
    ],
    ids=["not UTF-8", "no such opcode", "a close frame"],
)
def test_a_bad_frame_ends_only_its_connection(daemon, raw, propose, path, frame, code, cause):
    kept, _ = propose(path)
    raw.send(diff_call(1, path, "new\n"))
    daemon.wait_for_previews(2)

    raw.socket.sendall(frame)

    closing = raw.read()
    assert closing.code == code
    assert cause in closing.reason
    # Although the agent keeps its end open: no answer could reach it any more.
    daemon.wait_for_previews(1)
    assert kept.is_pending()


_odd = st.sampled_from(["", "\0", "\ud800", "/", "a.txt", "file://", "file:///%ff", 0, 2**70])
_values = st.recursive(
    _odd | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("name"), inner),
    max_leaves=2,
)


def _fields_of(model):
    return st.fixed_dictionaries(dict.fromkeys(model.model_json_schema()["properties"], _values))


_calls = st.one_of(
    *(st.tuples(st.just(name), _fields_of(model)) for name, model in methods.models.items()),
    *(
        st.tuples(
            st.just("tools/call"),
            st.fixed_dictionaries({"name": st.just(name), "arguments": _fields_of(model)}),
        )
        for name, model in tools.models.items()
    ),
)


def test_no_value_in_any_field_is_an_internal_error(agent):
    @settings(max_examples=150)
    @given(_calls)
    def check(drawn):
        sent = agent.request(drawn[0], **drawn[1])
        agent.send(method="notifications/cancelled", params={"requestId": sent.id})
        assert sent.reply().get("error", {}).get("code") != -32603

    check()
