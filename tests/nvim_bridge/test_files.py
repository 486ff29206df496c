"""Files as people really save them, and names with characters that are special somewhere."""

import re

import pytest

from tests.support.review import NEW, OLD, both_renderers, every_layout
from tests.support.waiting import until

BOM = "\ufeff"
FORMS = {
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: BOM + text,
    "no final newline": lambda text: text.removesuffix("\n"),
    "all three": lambda text: BOM + text.removesuffix("\n").replace("\n", "\r\n"),
    "mixed": lambda text: text.replace("\n", "\r\n", 1),
}
NAMES = [
    *("a b.py", "100%.py", "#alt.py", "[id].py", "a*b?.py", "$HOME.py", "`touch ran`.py"),
    *("a|echo 1.py", 'it\'s "q".py', "back\\slash.py", "{a,b}.py", "+1.py", "~x.py", "a.zip"),
    *("%{writefile([],'ran')}.py", "new\nline.py", "\x1b]0;title\x07.py", "日本語.py", "(.-).py"),
]


@both_renderers
def test_a_files_form_is_kept_and_only_its_words_are_compared(review):
    for name, form in FORMS.items():
        review.scratch.file("app.py", form(OLD))
        for keys, result in [("", NEW), ("/welcome<CR>cwhi<Esc>", NEW.replace("welcome", "hi"))]:
            call = review.show(form(NEW))
            review.nvim.see(r"\+1 -1")
            if name == "mixed":
                review.nvim.see("⚠ the file has mixed line endings")
            else:
                assert "⚠" not in review.nvim.screen(), name
            review.nvim.keys(keys + ":w<CR>")
            assert call.accepted() == form(result), name
            review.assert_tidy()


@both_renderers
def test_a_change_of_form_is_put_into_words(start_review):
    review = start_review(size=(160, 30))
    for name, words in [
        ("CRLF", "line endings: CRLF on disk, LF in the proposal"),
        ("BOM", "the proposal drops the BOM"),
        ("no final newline", "the proposal adds a final newline"),
    ]:
        review.scratch.file("app.py", FORMS[name](OLD))
        review.show()
        review.nvim.see(words)
        review.nvim.see(r"\+1 -1")


@both_renderers
def test_other_encodings_and_binary_originals(start_review):
    review = start_review(size=(160, 30))
    for content, words, counts in [
        (OLD.encode("utf-16"), "the file is UTF-16 on disk", r"\+1 -1"),
        (OLD.replace("hello", "héllo").encode("latin-1"), "not UTF-8", r"\+1 -1"),
        (b"\x89PNG\0\0" * 100, "replaces a binary file of 600 bytes", r"\+6 -0"),
    ]:
        review.scratch.file("app.py", content)
        call = review.show()
        for pattern in (words, counts, "welcome"):
            review.nvim.see(pattern)
        review.nvim.keys(":w<CR>")
        assert call.accepted() == NEW


@both_renderers
@pytest.mark.parametrize(
    "old",
    ["".join(f"value_{n} = {n}\n" for n in range(220_000)), "x = 1; " * 100_000 + "\n"],
    ids=["many lines", "one long line"],
)
def test_a_huge_file_is_shown_without_highlighting(review, old):
    review.scratch.file("app.py", old)
    call = review.show("changed = " + old)
    review.nvim.see("too large to highlight")
    review.nvim.see("changed = ")
    assert review.nvim.eval("&syntax") == ""
    review.nvim.keys("ggiun<Esc>:w<CR>")
    assert call.accepted() == "unchanged = " + old
    review.assert_tidy()


def test_a_large_file_is_highlighted_without_being_parsed(review):
    review.show("int value;\n" * 100_000, path=review.scratch.workspace / "large.c")
    assert review.nvim.eval("synIDattr(synID(1, 1, 1), 'name')") == "cType"


@every_layout
def test_empty_texts(review):
    for text, keys, result in [
        ("", "", ""),
        ("\n", "", "\n"),
        ("", "ia<Esc>", "a\n"),
        (NEW, "ggdG", ""),
    ]:
        call = review.show(text)
        review.nvim.keys(keys + ":w<CR>")
        assert call.accepted() == result
        review.assert_tidy()


@both_renderers
def test_a_path_is_taken_literally(review):
    for name in NAMES:
        path = review.scratch.file(name, OLD)
        call = review.show(path=path)
        review.nvim.see(r"\+1 -1")
        assert review.nvim.eval("b:code_preview.path") == str(path)
        if name.isprintable():
            review.nvim.see(re.escape(name))
        review.nvim.keys(":w<CR>")
        assert call.accepted() == NEW, name
        review.assert_tidy()
    assert not (review.scratch.workspace / "ran").exists()
    assert b"\x1b]0;title" not in review.nvim.raw


@both_renderers
def test_an_agents_text_stays_text(start_review, world):
    # For root, 'modeline' is off by default.
    review = start_review(init="vim.o.modeline = true")
    review.agent = world.agent(review.daemon, name="%{1+1}%#Error#")
    text = "]]) os.exit() --[[\n\x1b[2J\0\n# vim: set tabstop=13 foldmethod=marker :\n"
    call = review.show(text, tab="') | qa! | ('")
    review.nvim.see(r"%\{1\+1\}%#Error#")
    review.nvim.see(r"\^\[\[2J\^@")
    review.nvim.keys(":doautocmd BufEnter<CR>ggO<Esc>")
    until(lambda: review.nvim.lines()[0] == "")
    # This is Neovim's value for Python, so the modeline was not obeyed.
    assert review.nvim.eval("&tabstop") == 4
    # The same command does obey it where that is allowed.
    review.nvim.command("setlocal modeline | doautocmd BufEnter")
    assert review.nvim.eval("&tabstop") == 13
    review.nvim.keys(":w<CR>")
    assert call.accepted() == "\n" + text


@pytest.mark.parametrize("name", ["app.py", "[a] b%.py"])
@pytest.mark.parametrize("ending", ["accepted", "answered in the agent"])
def test_an_open_buffer_follows_the_agents_write(start_review, name, ending):
    review = start_review(init="vim.o.autoread = false")
    path = review.scratch.file(name, OLD)
    review.nvim.lua("vim.cmd.edit(vim.fn.fnameescape(...)); vim.fn.cursor(5, 3)", str(path))
    review.remember()
    call = review.show(path=path)
    review.nvim.keys(":w<CR>") if ending == "accepted" else review.agent.close_tab()
    call.reply()
    review.assert_tidy()
    path.write_text(NEW)
    review.nvim.see("welcome")
    assert review.nvim.eval("[line('.'), col('.'), &modified]") == [5, 3, 0]


def test_the_buffer_of_a_file_yet_to_be_made_follows_too(start_review):
    review = start_review("app.py", exists=False)
    call = review.show()
    review.nvim.keys(":w<CR>")
    call.accepted()
    review.assert_tidy()
    review.path.write_text(NEW)
    until(lambda: review.nvim.lines() == NEW.splitlines())


def test_each_of_three_edits_starts_from_the_last(review):
    text = OLD
    for word in ("one", "two", "three"):
        call = review.show(text + f"# {word}\n", word)
        review.nvim.see(r"\+1 -0")
        review.nvim.keys(":w<CR>")
        review.path.write_text(text := call.accepted())
    assert text == OLD + "# one\n# two\n# three\n"
