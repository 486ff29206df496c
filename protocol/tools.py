"""The IDE endpoint's tools and notifications.

`tools/list` is made from the argument models: a docstring here is a tool's description.
"""

from typing import Literal

from pydantic import Field

from protocol.base import CamelModel, Model, PathText, ShortText, Text

FILE_SAVED = "FILE_SAVED"
DIFF_REJECTED = "DIFF_REJECTED"
# Only ever the result of close_tab. As the result of openDiff it would accept the edit.
TAB_CLOSED = "TAB_CLOSED"


class OpenDiff(Model):
    """Show a proposed edit and wait for a person's decision. The caller writes the file."""

    old_file_path: PathText = Field(description="The file as it is now. It need not exist.")
    new_file_path: PathText = Field(description="The file that the caller will write.")
    new_file_contents: Text = Field(description="The whole proposed text.")
    tab_name: ShortText = Field(description="Names the preview. Reusing a name replaces it.")


class CloseTab(Model):
    """Withdraw the caller's preview with this tab name, if there is one."""

    tab_name: ShortText


class CloseAllDiffTabs(Model):
    """Withdraw all of the caller's previews."""


class GetDiagnostics(CamelModel):
    """Get the editor's diagnostics for one file, or for all open files."""

    uri: PathText | None = Field(default=None, description="A file URI. Omit it for all files.")


class OpenFile(CamelModel):
    """Open a file in the editor, and optionally select some of its text."""

    file_path: PathText
    preview: bool = Field(default=False, description="Accepted and ignored.")
    start_text: ShortText | None = Field(default=None, description="Literal text to select from.")
    end_text: ShortText | None = Field(default=None, description="Literal text to select through.")
    select_to_end_of_line: bool = False
    make_frontmost: bool = Field(default=True, description="If false, only load the file.")


class GetCurrentSelection(CamelModel):
    """Get the selection, or the cursor's place, in the editor's current window."""


class GetLatestSelection(CamelModel):
    """Get the last text that was selected in the editor, in any window."""


class GetOpenEditors(CamelModel):
    """List the files that are open in the editor."""


class GetWorkspaceFolders(CamelModel):
    """List the workspace folders."""


class CheckDocumentDirty(CamelModel):
    """Say whether an open file has unsaved changes."""

    file_path: PathText


class SaveDocument(CamelModel):
    """Save an open file's unsaved changes."""

    file_path: PathText


class Position(CamelModel):
    """A place in a text, counted from 0. `character` is in UTF-16 code units."""

    line: int
    character: int


class Range(CamelModel):
    """A span of text, which excludes its end."""

    start: Position
    end: Position


class SelectedRange(Range):
    """A selection's span. An empty one is the cursor's place."""

    is_empty: bool


class Selection(CamelModel):
    """The parameters of `selection_changed`."""

    text: str
    file_path: str
    file_url: str
    selection: SelectedRange


class Mention(CamelModel):
    """The parameters of `at_mentioned`. Lines count from 0 and include the last."""

    file_path: str
    line_start: int | None = None
    line_end: int | None = None


class Diagnostic(CamelModel):
    """One of the editor's errors, warnings or hints."""

    message: str
    severity: Literal["Error", "Warning", "Info", "Hint"]
    range: Range
    source: str | None = None
    code: str | None = None


class FileDiagnostics(CamelModel):
    """One file's part of the result of `getDiagnostics`."""

    uri: str
    diagnostics: list[Diagnostic]


class Success(CamelModel):
    """The base of each result that says that the tool worked."""

    success: Literal[True] = True


class Unavailable(CamelModel):
    """The editor answered, and has no such thing."""

    success: Literal[False] = False
    message: str


class SelectionResult(Selection, Success):
    """The result of `getCurrentSelection` and `getLatestSelection`."""


class OpenedFile(Success):
    """The result of an `openFile` that only loads the file."""

    file_path: str
    language_id: str
    line_count: int


class OpenEditor(CamelModel):
    """One file that is open in the editor."""

    uri: str
    is_active: bool
    label: str
    language_id: str
    is_dirty: bool


class OpenEditors(CamelModel):
    """The result of `getOpenEditors`."""

    tabs: list[OpenEditor]


class WorkspaceFolder(CamelModel):
    """One folder that the daemon serves."""

    name: str
    uri: str
    path: str


class WorkspaceFolders(Success):
    """The result of `getWorkspaceFolders`. The root is the one that the caller works in."""

    folders: list[WorkspaceFolder]
    root_path: str | None


class DocumentState(Success):
    """The result of `checkDocumentDirty`."""

    file_path: str
    is_dirty: bool
    is_untitled: bool = False


class SavedDocument(Success):
    """The result of `saveDocument`."""

    file_path: str
    saved: bool
    message: str
