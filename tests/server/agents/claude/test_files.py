import os
import shutil

import pytest

from protocol.limits import MESSAGE_BYTES

BOM = "\ufeff"
ENDINGS = "line endings: {} on disk, {} in the proposal"
# On disk and proposed; then the old lines, the new lines and the warning that a reviewer gets.
FORMS = {
    "LF for CRLF": (b"a\r\nb\r\n", "a\nB\n", "a\nb\n", "a\nB\n", ENDINGS.format("CRLF", "LF")),
    "CRLF for LF": (b"a\nb\n", "a\r\nB\r\n", "a\nb\n", "a\nB\n", ENDINGS.format("LF", "CRLF")),
    "CRLF kept": (b"a\r\nb\r\n", "a\r\nB\r\n", "a\nb\n", "a\nB\n", None),
    "LF for mixed": (b"a\r\nb\n", "a\nB\n", "a\nb\n", "a\nB\n", ENDINGS.format("mixed", "LF")),
    "mixed kept": (b"a\r\nb\n", "a\r\nB\n", "a\nb\n", "a\nB\n", "the file has mixed line endings"),
    "mixed otherwise": (
        b"a\r\nb\n",
        "a\nb\r\n",
        "a\nb\n",
        "a\nb\n",
        "the proposal changes the ending of 2 other lines",
    ),
    "CR kept": (b"a\rb\r", "a\rB\r", "a\nb\n", "a\nB\n", None),
    "LF for CR": (b"a\rb\r", "a\nB\n", "a\nb\n", "a\nB\n", ENDINGS.format("CR", "LF")),
    "a stray CR": (b"a\rb\nc\n", "a\rb\nC\n", "a\rb\nc\n", "a\rb\nC\n", None),
    "BOM dropped": (f"{BOM}a\n".encode(), "a\n", "a\n", "a\n", "the proposal drops the BOM"),
    "BOM added": (b"a\n", f"{BOM}a\n", "a\n", "a\n", "the proposal adds a BOM"),
    "BOM kept": (f"{BOM}a\n".encode(), f"{BOM}A\n", "a\n", "A\n", None),
    "newline dropped": (b"a\n", "a", "a\n", "a\n", "the proposal has no final newline"),
    "newline added": (b"a", "a\n", "a\n", "a\n", "the proposal adds a final newline"),
    "emptied": (b"a", "", "a\n", "", None),
    **{
        code: (f"{BOM}é\n".encode(code), "É\n", "é\n", "É\n", f"the file is {code[:6]} on disk")
        for code in ("UTF-16-LE", "UTF-16-BE", "UTF-32-LE")
    },
    "Latin-1": (b"\xe9\n", "é\n", "é\n", "é\n", "the file is not UTF-8, and is shown as Latin-1"),
    "binary": (b"\x89PNG\0\0", "a\n", "", "a\n", "replaces a binary file of 6 bytes"),
    "one NUL, second": (b"a\0b\n", "a\n", "a\0b\n", "a\n", None),
    "many NULs": (b"a\0b\0", "a\n", "", "a\n", "replaces a binary file of 4 bytes"),
    "one long line": (b"a" * 2**21, "b" * 2**21, "a" * 2**21 + "\n", "b" * 2**21 + "\n", None),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_diff_shows_the_words_and_a_warning_the_form(daemon, propose, path, form):
    on_disk, proposed, old, new, warning = FORMS[form]
    path.write_bytes(on_disk)

    call, preview = propose(path, proposed)

    assert (preview["old"], preview["new"]) == (old, new)
    assert preview["warnings"] == ([warning] if warning else [])
    daemon.call("accept", id=preview["id"])
    assert call.accepted() == proposed


def test_a_huge_file_is_not_read_and_a_change_to_it_still_counts(daemon, propose, path):
    os.truncate(path, MESSAGE_BYTES * 64)

    _, preview = propose(path)

    assert preview["new"] == "new\n"
    assert preview["warnings"] == ["replaces a file of 2,147,483,648 bytes, too large to compare"]
    os.truncate(path, MESSAGE_BYTES * 65)
    assert daemon.call("accept", id=preview["id"])["error"]["code"] == -32006


def edit_keeping_size_and_time(path):
    before = path.stat()
    path.write_text("OLD\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def link_to_a_twin(path):
    path.symlink_to(path.rename(path.with_name("twin")))


def link_the_folder(path):
    path.parent.symlink_to(path.parent.rename(f"{path.parent}-twin"))


def replace_with(make):
    return lambda path: (path.unlink(), make(path))


# The name proposed, what then happens to it, and the cause given.
CHANGES = {
    "edited": ("a.txt", edit_keeping_size_and_time, "a.txt was changed on disk"),
    "deleted": ("a.txt", os.unlink, "a.txt was deleted on disk"),
    "folder deleted": ("a.txt", lambda path: shutil.rmtree(path.parent), "a.txt was deleted"),
    "created empty": ("new.txt", lambda path: path.touch(), "new.txt was created on disk"),
    "symlink to equal text": ("a.txt", link_to_a_twin, "now leads to"),
    "dangling symlink": ("new.txt", lambda path: path.symlink_to("elsewhere"), "now leads to"),
    "its folder a symlink": ("a.txt", link_the_folder, "now leads to"),
    "symlink turned": ("link", replace_with(lambda p: p.symlink_to("copy.txt")), "now leads to"),
    "folder": ("a.txt", replace_with(os.mkdir), "is a folder"),
    "FIFO": ("a.txt", replace_with(os.mkfifo), "is a FIFO"),
}


@pytest.mark.parametrize(("name", "change", "cause"), CHANGES.values(), ids=CHANGES)
def test_an_accept_after_a_change_on_disk_needs_force(daemon, propose, path, name, change, cause):
    path.with_name("link").symlink_to(path)
    shutil.copy(path, path.with_name("copy.txt"))
    call, preview = propose(path.with_name(name))
    change(path.with_name(name))

    error = daemon.call("accept", id=preview["id"])["error"]

    assert error["code"] == -32006
    assert cause in error["message"]
    assert call.is_pending()
    daemon.call("accept", id=preview["id"], force=True)
    assert call.accepted() == "new\n"


def test_a_file_saved_again_with_the_same_text_has_not_changed(daemon, propose, path):
    call, preview = propose(path)
    shutil.copy(path, path.with_name("saved")).replace(path)

    daemon.call("accept", id=preview["id"])

    assert call.accepted() == "new\n"
