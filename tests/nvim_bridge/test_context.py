"""What an agent can ask about the editor, and what it is told unasked."""

import pytest

from tests.support.review import NOTES, OLD
from tests.support.waiting import until

DIAGNOSE = """
vim.diagnostic.set(vim.api.nvim_create_namespace("test"), vim.fn.bufnr(...), {
  { lnum = 0, col = 7, end_col = 10, message = "undefined", severity = 2,
    source = "lint", code = 7 },
})
"""


def place(line, character):
    return {"line": line, "character": character}


def selected(review, text):
    def found():
        return [each for each in review.agent.heard("selection_changed") if each["text"] == text]

    return until(found, lambda: review.agent.notifications)[0]


def test_diagnostics_count_in_utf16(review):
    path = review.scratch.file("a b.py", "😀 = bad\n")
    review.nvim.command(r"split a\ b.py")
    review.nvim.lua(DIAGNOSE, "%")
    span = {"start": place(0, 5), "end": place(0, 8)}
    found = {
        "message": "undefined",
        "severity": "Warning",
        "range": span,
        "source": "lint",
        "code": "7",
    }
    uri = f"file://{path}"
    assert review.agent.tool("getDiagnostics").json() == [{"uri": uri, "diagnostics": [found]}]
    assert review.agent.tool("getDiagnostics", uri=uri).json()[0]["diagnostics"] == [found]
    other = f"file://{review.path}"
    assert review.agent.tool("getDiagnostics", uri=other).json() == [
        {"uri": other, "diagnostics": []}
    ]


@pytest.mark.parametrize(
    ("keys", "text", "start", "end"),
    [
        ("wve", "notes", place(0, 3), place(0, 8)),
        ("jVk", "my notes\nsecond line", place(0, 0), place(1, 11)),
        ("l<C-v>jl", "y \nec", place(0, 1), place(1, 3)),
    ],
)
def test_a_selection_is_sent_and_outlives_visual_mode(review, keys, text, start, end):
    review.nvim.keys(keys)
    sent = selected(review, text)
    assert sent["filePath"] == str(review.scratch.workspace / "notes.txt")
    assert sent["selection"] == {"start": start, "end": end, "isEmpty": False}
    review.nvim.keys("<Esc>:split | terminal cat<CR>")
    review.nvim.wait_for("vim.bo.buftype == 'terminal'")
    assert review.agent.tool("getCurrentSelection").json()["text"] == text
    review.nvim.keys("<C-w>pG")
    until(lambda: review.agent.tool("getCurrentSelection").json()["text"] == "")
    assert review.agent.tool("getLatestSelection").json()["text"] == text


def test_a_burst_of_moves_is_one_notification(review):
    review.nvim.lua("""
        vim.cmd("normal! v")
        for _ = 1, 7 do vim.cmd("normal! l"); vim.cmd("doautocmd CursorMoved") end
    """)
    selected(review, "my notes")
    assert [s["text"] for s in review.agent.heard("selection_changed") if s["text"]] == ["my notes"]


# Each file that is opened, with the file that it links to.
UNSHARED = {
    ".env": None,
    "id_ed25519_work": None,
    "by-option.txt": None,
    "../home/.kube/config": None,
    "../project-2/a.txt": None,
    "link": ".env",
    ".env.local": "plain.txt",
    "outward": "../outside.txt",
}


@pytest.mark.parametrize("where", [*UNSHARED, "preview", "terminal"])
def test_private_text_is_never_sent(start_review, where):
    review = start_review(options={"private_files": ["by-option.*"]})
    nvim = review.nvim
    if where == "preview":
        review.show("SECRET\n")
    elif where == "terminal":
        nvim.command("terminal printf 'SECRET\\n'; cat")
    else:
        review.scratch.file(UNSHARED[where] or where, "SECRET\n")
        if UNSHARED[where]:
            (review.scratch.workspace / where).symlink_to(UNSHARED[where])
        nvim.command(f"edit {where}")
        nvim.lua(DIAGNOSE.replace("undefined", "SECRET"), "%")
    nvim.see("SECRET")
    nvim.keys("ggVG")
    nvim.wait_for_mode("V")
    tools = ["getCurrentSelection", "getLatestSelection", "getDiagnostics"]
    assert "SECRET" not in str([review.agent.tool(name).texts() for name in tools])
    tabs = review.agent.tool("getOpenEditors").json()["tabs"]
    assert [tab["label"] for tab in tabs] == ["notes.txt"]
    nvim.keys("<Esc>:tabnew notes.txt<CR>ggve")
    selected(review, "my")
    assert "SECRET" not in str(review.agent.notifications)


def test_a_selected_key_is_kept_back_in_any_file(review):
    review.nvim.command("""call setline(3, 'api_key = "abc123def456"')""")
    review.nvim.keys("GV")
    review.nvim.wait_for_mode("V")
    assert not review.agent.tool("getCurrentSelection").json()["success"]
    review.nvim.keys("<Esc>ggve")
    selected(review, "my")
    assert "abc123" not in str(review.agent.notifications)


def test_an_agent_in_another_project_hears_nothing(review, world):
    stranger = world.agent(review.daemon, folder=review.scratch.folder("other"))
    review.nvim.keys("ve")
    selected(review, "my")
    assert "No Neovim is open" in stranger.tool("getCurrentSelection").error()["message"]
    assert not stranger.notifications


def test_send_mentions_a_file_or_a_range(review):
    notes = str(review.scratch.workspace / "notes.txt")
    review.nvim.keys(":CodePreview send<CR>jVj:CodePreview send<CR>:CodePreview send app.py<CR>")
    until(lambda: len(review.agent.heard("at_mentioned")) == 3)
    assert review.agent.heard("at_mentioned") == [
        {"filePath": notes},
        {"filePath": notes, "lineStart": 1, "lineEnd": 2},
        {"filePath": str(review.path)},
    ]


def test_send_says_why_it_cannot(review):
    review.nvim.keys(":CodePreview send missing<CR>")
    until(lambda: "missing is not on disk" in review.nvim.messages())
    review.agent.close()
    until(lambda: not review.daemon.status()["agents"])
    review.nvim.keys(":CodePreview send<CR>")
    review.nvim.see("(?i)no agent")


def test_open_editors_and_workspace_folders(review):
    review.nvim.command("split app.py | call setline(1, 'x') | wincmd p")
    review.show()
    tabs = review.agent.tool("getOpenEditors").json()["tabs"]
    assert [(tab["label"], tab["languageId"], tab["isDirty"]) for tab in tabs] == [
        ("notes.txt", "text", False),
        ("app.py", "python", True),
    ]
    folders = review.agent.tool("getWorkspaceFolders").json()
    assert folders["rootPath"] == str(review.scratch.workspace)


def test_open_file_selects_text_and_spares_a_sidebar(review):
    review.nvim.command("topleft 20vnew | setlocal buftype=nofile")
    call = review.agent.tool("openFile", filePath="app.py", startText="def leave", endText="bye")
    assert call.texts() == [f"Opened file: {review.path}"]
    assert review.nvim.eval("[bufname(), line('.'), winnr(), mode()]")[1:] == [5, 2, "n"]
    assert (
        review.agent.tool("getCurrentSelection").json()["text"] == "def leave():\n    return 'bye"
    )


def test_open_file_in_the_background_and_its_errors(review):
    opened = review.agent.tool("openFile", filePath="app.py", makeFrontmost=False).json()
    assert (opened["languageId"], opened["lineCount"]) == ("python", 6)
    assert review.nvim.lines() == NOTES.splitlines()
    for arguments, cause in [
        ({"filePath": "missing"}, "does not exist"),
        ({"filePath": "."}, "is a folder"),
        ({"filePath": "app.py", "startText": "absent"}, "startText is not in"),
    ]:
        assert cause in review.agent.tool("openFile", **arguments).error()["message"]


def test_dirty_and_save(review):
    def ask(tool):
        return review.agent.tool(tool, filePath=str(review.path)).json()

    assert not ask("checkDocumentDirty")["success"]
    assert not ask("saveDocument")["success"]
    review.nvim.command("edit app.py | call setline(1, '# mine')")
    assert ask("checkDocumentDirty")["isDirty"]
    assert ask("saveDocument")["saved"]
    assert review.path.read_text().startswith("# mine\n")
    assert not ask("checkDocumentDirty")["isDirty"]


def test_save_never_overwrites_a_newer_file_or_accepts_a_preview(review):
    call = review.show()
    name = review.nvim.eval("bufname()")
    for path in (name, str(review.path)):
        assert not review.agent.tool("saveDocument", filePath=path).json()["success"]
    assert call.is_pending()
    assert review.path.read_text() == OLD

    review.nvim.command("tabnew app.py | call setline(1, '# mine')")
    review.path.write_text("newer, and longer\n")
    for _ in range(2):
        error = review.agent.tool("saveDocument", filePath=str(review.path)).error()
        assert "has changed on disk" in error["message"]
    assert review.path.read_text() == "newer, and longer\n"
