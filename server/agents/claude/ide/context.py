"""The tools that ask about the editor. Each answers in a `Later`, so it delays no other call."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from protocol import tools as models
from protocol.base import Model
from protocol.errors import FileError
from protocol.mcp import ToolResult
from server.agents.claude.ide.agent import Agent
from server.agents.claude.ide.tools import tools
from server.agents.claude.ide.uris import path_of
from server.review.files import inspect, resolve
from server.system.rpc import Later

P = TypeVar("P", bound=Model)
Question = Callable[[Agent, P], Awaitable[ToolResult]]


def _question(name: str, model: type[P]) -> Callable[[Question[P]], None]:
    def register(question: Question[P]) -> None:
        @tools.add(name, model)
        async def _later(agent: Agent, call: P) -> Later:
            return Later(partial(question, agent, call))

    return register


def _json(value: Model) -> ToolResult:
    return ToolResult.of(json.dumps(value.wire()))


def _or_unavailable(model: type[Model], found: Any, message: str) -> ToolResult:
    return _json(model.model_validate(found) if found else models.Unavailable(message=message))


def _selection(agent: Agent, found: Any, message: str) -> ToolResult:
    shared = agent.shared_selection(models.SelectionResult.model_validate(found)) if found else None
    return _json(shared or models.Unavailable(message=message))


async def _resolve(agent: Agent, name: str) -> Path:
    return await asyncio.to_thread(resolve, name, agent.caller.folder)


@_question("getDiagnostics", models.GetDiagnostics)
async def _diagnostics(agent: Agent, call: models.GetDiagnostics) -> ToolResult:
    path = await _resolve(agent, path_of(call.uri)) if call.uri else None
    found = await agent.reviewers.editors.ask(agent.caller, "diagnostics", path)
    files = [
        # Unquoted, as Claude Code writes the URIs that it compares these with.
        models.FileDiagnostics.model_validate({**file, "uri": f"file://{shared}"})
        for file in found
        if (shared := agent.shared_path(file["name"]))
    ]
    if call.uri:
        # Claude Code keeps a baseline only if the URI comes back as it was sent.
        listed = [diagnostic for file in files for diagnostic in file.diagnostics]
        files = [models.FileDiagnostics(uri=call.uri, diagnostics=listed)]
    return ToolResult.of(json.dumps([file.wire() for file in files]))


@_question("openFile", models.OpenFile)
async def _open_file(agent: Agent, call: models.OpenFile) -> ToolResult:
    path = await _resolve(agent, call.file_path)
    if await asyncio.to_thread(inspect, path) is None:
        raise FileError(f"{path} does not exist")
    options = call.model_dump(exclude={"file_path", "preview"})
    opened = await agent.reviewers.editors.ask(agent.caller, "open_file", path, **options)
    if call.make_frontmost:
        return ToolResult.of(f"Opened file: {path}")
    return _json(models.OpenedFile.model_validate(opened))


@_question("getCurrentSelection", models.GetCurrentSelection)
async def _current_selection(agent: Agent, _: models.GetCurrentSelection) -> ToolResult:
    found = await agent.reviewers.editors.ask(agent.caller, "current_selection", None)
    return _selection(agent, found, "No active editor found")


@_question("getLatestSelection", models.GetLatestSelection)
async def _latest_selection(agent: Agent, _: models.GetLatestSelection) -> ToolResult:
    found = await agent.reviewers.editors.ask(agent.caller, "latest_selection", None)
    return _selection(agent, found, "No selection available")


@_question("getOpenEditors", models.GetOpenEditors)
async def _open_editors(agent: Agent, _: models.GetOpenEditors) -> ToolResult:
    tabs = [
        {**tab, "uri": path.as_uri(), "label": path.name}
        for tab in await agent.reviewers.editors.ask(agent.caller, "open_editors", None)
        if (path := agent.shared_path(tab["name"]))
    ]
    return _json(models.OpenEditors.model_validate({"tabs": tabs}))


@_question("getWorkspaceFolders", models.GetWorkspaceFolders)
async def _workspace_folders(agent: Agent, _: models.GetWorkspaceFolders) -> ToolResult:
    paths = [Path(folder) for folder in agent.workspaces.all()]
    own = agent.caller.folder
    around = [path for path in paths if own and own.is_relative_to(path)]
    root = max(around, key=lambda path: len(path.parts), default=own or next(iter(paths), None))
    folders = [models.WorkspaceFolder(name=p.name, uri=p.as_uri(), path=str(p)) for p in paths]
    return _json(models.WorkspaceFolders(folders=folders, root_path=str(root) if root else None))


@_question("checkDocumentDirty", models.CheckDocumentDirty)
async def _check_dirty(agent: Agent, call: models.CheckDocumentDirty) -> ToolResult:
    path = await _resolve(agent, call.file_path)
    found = await agent.reviewers.editors.ask(agent.caller, "document_state", path)
    return _or_unavailable(models.DocumentState, found, f"Document not open: {path}")


@_question("saveDocument", models.SaveDocument)
async def _save(agent: Agent, call: models.SaveDocument) -> ToolResult:
    path = await _resolve(agent, call.file_path)
    found = await agent.reviewers.editors.ask(agent.caller, "save_document", path)
    return _or_unavailable(models.SavedDocument, found, f"Document not open: {path}")
