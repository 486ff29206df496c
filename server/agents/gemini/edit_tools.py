"""What Gemini CLI's two edit tools will write, and the input that makes them write a given text.

After the hook, Gemini CLI may still change the file's name or the text. An edit is shown as it will
be written where that can be known, and is refused where it cannot.
"""

import os
import re
from pathlib import Path
from typing import Any

from protocol.base import Model, PathText, Text
from protocol.hook import HookEvent
from protocol.jsonrpc import parse_params
from server.edits import replacing
from server.edits.file_edit import EditError, FileEdit, Reviewed
from server.edits.matching import Matching, Replacement

# Gemini CLI may drop the @ and the scheme from a name, and decode the escape.
_REWRITTEN = re.compile(r"^@|^file://|%[0-9a-fA-F]{2}")
# In plan mode such a name means a file in the plans folder, and no hook is told the mode.
_PLAN_NAME = re.compile(r"(\.[\\/]+)?(plans[\\/]+)?[\w-]+\.md")
# For some models, write_file takes backslashes before these characters for a mistake.
_ESCAPE = re.compile(r"""\\+([ntr'"`\\\n])""")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_UNESCAPING_MODEL = re.compile(rb"gemini-(?![23](\.|-|$))")
_NEVER_UNESCAPED = (".json", ".ipynb", ".jsonc", ".json5")
_RECORDED_MODEL = re.compile(rb'"model": ?"([^"]*)"')
# How its edit tools find the text to replace, and what they do to the rest of the file.
MATCHING = Matching(
    spacing=True, typos=True, reindents=True, mixed="all CRLF", keeps_final_newline=True
)


class _Replace(Model):
    file_path: PathText
    old_string: Text
    new_string: Text
    allow_multiple: bool = False


class _Write(Model):
    file_path: PathText
    content: Text


def edit(event: HookEvent) -> FileEdit:
    tool = event.payload["tool_name"]
    given = event.payload.get("tool_input")
    if tool == "write_file":
        write = parse_params(_Write, given, tool)
        _check_name(event, write.file_path, creates=True)
        text = _as_written(event, write.file_path, write.content)
        return replacing.overwrite(write.file_path, text, MATCHING)
    step = parse_params(_Replace, given, tool)
    _check_name(event, step.file_path, creates=not step.old_string)
    replacement = Replacement(step.old_string, step.new_string, step.allow_multiple)
    return replacing.replace(step.file_path, [replacement], MATCHING)


def explicit(event: HookEvent, file: Reviewed) -> dict[str, Any]:
    """Return the tool input that writes exactly the reviewed text."""
    # Neither tool deletes a file.
    assert file.after is not None
    given = event.payload["tool_input"]
    name = file.edit.name
    if event.payload["tool_name"] == "write_file":
        if _as_written(event, name, file.after) != file.after:
            raise EditError(f"with this model it would drop backslashes from {name}.")
        return {**given, "content": file.after}
    whole = replacing.explicit(name, file.before, file.after, MATCHING)
    return {**given, "old_string": whole.old, "new_string": whole.new}


def _check_name(event: HookEvent, name: str, *, creates: bool) -> None:
    if found := _REWRITTEN.search(name):
        raise EditError(
            f"Because of its {found[0]}, {name} might be written under another name than the one "
            "reviewed. Give a plain absolute path."
        )
    plans = event.variables.get("GEMINI_PLANS_DIR")
    if plans and _PLAN_NAME.fullmatch(name) and (creates or os.path.lexists(Path(plans, name))):
        raise EditError(
            f"{name} could mean a file of the project or, in plan mode, one in {plans}. "
            "Give its absolute path."
        )


def _as_written(event: HookEvent, name: str, text: str) -> str:
    if _ESCAPE.search(text) and not name.lower().endswith(_NEVER_UNESCAPED) and _unescapes(event):
        return _ESCAPE.sub(lambda found: _CONTROLS.get(found[1], found[1]), text)
    return text


def _unescapes(event: HookEvent) -> bool:
    """Return whether write_file unescapes for the current model. Only the transcript names it."""
    try:
        models = _RECORDED_MODEL.findall(Path(event.payload["transcript_path"]).read_bytes())
    except (OSError, ValueError, KeyError, TypeError):
        # Most models are spared, and the check after the write reports the others.
        return False
    return bool(models and _UNESCAPING_MODEL.match(models[-1]))
