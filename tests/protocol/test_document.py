"""Holds PROTOCOL.md to the models and to the daemon."""

import json
import re
from contextlib import closing
from pathlib import Path

import pytest

from protocol import control, errors, gemini, jsonrpc, limits, mcp, web
from protocol import tools as models
from protocol.base import Empty
from protocol.lockfile import Lockfile
from protocol.preview import Decided, ShownPreview
from protocol.session import SessionSummary
from protocol.turn import InScope, ListedFile, TurnSummary
from server.agents.claude.ide.handshake import methods, tools
from server.agents.gemini.ide import methods as gemini_ide
from server.control import record
from server.control.methods import methods as controls
from server.reviewers.web.methods import methods as pages
from tests.support.gemini_client import GeminiClient, discover
from tests.support.raw_agent import RawAgent

DOCUMENT = (Path(__file__).parents[2] / "PROTOCOL.md").read_text(encoding="utf-8")
# The second word after a fence says what the example is.
BLOCKS = re.findall(r"^```(\w+) (\w+)\n(.*?)^```$", DOCUMENT, re.MULTILINE | re.DOTALL)
PARAMETERS = {
    "ide": {
        **methods.models,
        "notifications/cancelled": jsonrpc.Cancelled,
        "roots/list": Empty,
        "selection_changed": models.Selection,
        "at_mentioned": models.Mention,
    },
    "control": {**controls.models, "hello": control.Hello},
    "web": {
        **pages.models,
        "hello": web.Proof,
        "challenge": web.Challenge,
        "overview": web.Overview,
    },
}
RESULTS = {
    "initialize": mcp.InitializeResult,
    "roots/list": mcp.Roots,
    "tools/call": mcp.ToolResult,
    "hello": Empty,
    "status": control.DaemonStatus,
    "preview/show": ShownPreview,
    "preview/accept": Decided,
    "accept": control.AcceptedPreview,
}
VALUES = {
    model.__name__: model
    for model in (
        Lockfile,
        gemini.Discovery,
        models.FileDiagnostics,
        models.Unavailable,
        SessionSummary,
        TurnSummary,
        ListedFile,
    )
}


def examples(kind):
    return [text for _, name, text in BLOCKS if name == kind]


def messages(kind):
    return [(line[0], line[2:]) for text in examples(kind) for line in text.splitlines()]


def check(model, fields):
    """The model takes the fields, and knows every one of them."""
    absent = {
        field.alias or name: None
        for name, field in model.model_fields.items()
        if field.is_required() and type(None) in getattr(field.annotation, "__args__", ())
    }
    parsed = model.model_validate(absent | fields)
    assert parsed.model_dump(by_alias=True, exclude_unset=True, exclude_none=True) == fields


def test_every_example_is_of_a_kind_that_is_checked():
    assert len(BLOCKS) * 2 == DOCUMENT.count("```")
    assert {name for _, name, _ in BLOCKS} == {*PARAMETERS, *VALUES, "errors", "gemini", "Record"}


@pytest.mark.parametrize("listener", PARAMETERS)
def test_the_messages_fit_their_models(listener):
    asked = {}
    for arrow, line in messages(listener):
        message = jsonrpc.parse(line)
        if isinstance(message, jsonrpc.Response):
            check(RESULTS[asked.pop(("→←".replace(arrow, ""), message.id))], message.result)
            continue
        check(PARAMETERS[listener][message.method], message.params or {})
        if message.method == "tools/call":
            check(tools.models[message.params["name"]], message.params["arguments"])
        if isinstance(message, jsonrpc.Request):
            asked[arrow, message.id] = message.method
    assert asked == {}


@pytest.mark.parametrize("name", VALUES)
def test_the_values_fit_their_models(name):
    (text,) = examples(name)

    check(VALUES[name], json.loads(text))


def test_the_record_has_the_fields_of_a_real_one(daemon, scratch):
    (text,) = examples("Record")
    shown, real = json.loads(text), json.loads((scratch.state / "daemon.json").read_text())

    assert {name: type(shown[name]) for name in shown} == {name: type(real[name]) for name in real}
    assert shown["version"] == record.FORMAT


def test_the_daemon_gives_the_errors_that_are_shown(daemon):
    with closing(RawAgent(daemon)) as raw:
        for arrow, line in messages("errors"):
            if arrow == "→":
                raw.send(line.encode())
            else:
                assert raw.read() == json.loads(line)


def test_the_daemon_has_the_exchange_with_gemini_that_is_shown(daemon, scratch):
    with closing(GeminiClient(discover(daemon)).connect()) as client:
        for arrow, shown in messages("gemini"):
            line = shown.replace("/project", str(scratch.workspace))
            message = json.loads(line)
            if arrow == "→":
                reply = json.loads(client.http(line)[1])
            elif "id" in message:
                assert reply == message
            else:
                if message["method"] == gemini.ACCEPTED:
                    daemon.call("accept", id=daemon.previews()[0]["id"])
                assert client.event() == (message["method"], message["params"])


def test_each_of_geminis_tools_has_a_row_with_its_arguments():
    rows = dict(re.findall(r"^\| Its `(\w+)` \|(.*?)\|", DOCUMENT, re.MULTILINE))

    assert {name: re.findall("`(.*?)`", row) for name, row in rows.items()} == {
        name: list(model.model_json_schema()["properties"])
        for name, model in gemini_ide.tools.models.items()
    }


def test_every_method_and_tool_has_a_row_with_its_arguments():
    rows = [line.split("|")[1:] for line in DOCUMENT.splitlines() if line.startswith("| `")]
    arguments = {name: row[1] for row in rows for name in re.findall("`(.*?)`", row[0])}

    assert PARAMETERS["ide"].keys() - arguments.keys() == {"roots/list"}
    for name, model in (tools.models | pages.models | PARAMETERS["control"]).items():
        assert name in arguments
        fields = set(model.model_json_schema()["properties"])
        listed = set(re.findall("`(.*?)`", arguments[name]))
        # One sentence gives the arguments that all the methods of a changeset share.
        shared = {"turn", "scope", "known"} if issubclass(model, InScope) else set()
        assert listed | shared == fields, name


def test_every_error_code_version_and_limit_is_given():
    codes = {error.code for error in vars(errors).values() if isinstance(error, type)}
    assert set(map(int, re.findall(r"^\| (-\d+) \|", DOCUMENT, re.MULTILINE))) == codes
    assert all(version in DOCUMENT for version in mcp.VERSIONS)
    table = DOCUMENT.split("## Limits")[1].split("\n## ")[0]
    for name, value in vars(limits).items():
        if name.isupper():
            assert (f"{value >> 20} MiB" if name.endswith("BYTES") else f"{value:,} ") in table
