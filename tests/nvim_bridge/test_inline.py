"""What the inline renderer puts on the screen."""

import re

import pytest

from tests.support.review import NEW, both_renderers
from tests.support.waiting import until

LONG = "".join(f"line {n}\n" for n in range(1, 201))
THREE_HUNKS = re.sub(r"^line (20|100|180)$", r"line \1 changed", LONG, flags=re.MULTILINE)


def colours(nvim, text):
    """The foreground and background of the first character of `text` on the screen."""
    nvim.see(re.escape(text))
    row, line = next(each for each in enumerate(nvim.screen().split("\n")) if text in each[1])
    style = nvim.style(line.index(text), row)
    return style["fg"], style["bg"]


def test_removed_lines_stand_in_place_with_both_numbers(review):
    review.show("# new\n" + NEW)
    review.nvim.see(
        r"^ +1 \+ # new *\n +1 +2 +def greet\(name\): *\n"
        r" +2 +- +return 'hello ' \+ name *\n +3 \+ +return 'welcome ' \+ name *\n +3 +4 *$"
    )


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("c\nd\n", r"1 +- a *\n +2 +- b *\n +3 +1 +c"),
        ("a\nb\n", r"2 +2 +b .*\n +3 +- c *\n +4 +- d"),
        ("", r"1 +- a *\n.*b *\n.*c *\n +4 +- d"),
    ],
    ids=["above the first line", "below the last", "all of them"],
)
def test_removed_lines_at_the_ends(review, text, pattern):
    review.scratch.file("app.py", "a\nb\nc\nd\n")
    review.show(text)
    review.nvim.see(pattern)


@pytest.mark.parametrize("kept", ["{}end\n", "start\n{}end\n", "start\n{}"])
def test_every_one_of_more_removed_lines_than_rows_can_be_read(review, kept):
    review.scratch.file("app.py", kept.format(LONG))
    review.show(kept.format(""))
    review.nvim.see(r"- line 1 *$")

    def whole_slice():
        """The terminal may hold half of a redraw, with the rest left from the slice before."""
        pattern = r"(?s)- line (\d+).*(more rows: CTRL-E|end of the removed)"
        found = re.search(pattern, review.nvim.screen())
        numbers = list(map(int, re.findall(r"- line (\d+)", found[0]))) if found else []
        is_in_order = numbers and numbers == list(range(numbers[0], numbers[-1] + 1))
        return is_in_order and (numbers[-1] == 200) == ("end" in found[2]) and found

    seen = set()
    while "200" not in seen:
        top = until(whole_slice, review.nvim.screen)
        seen |= set(re.findall(r"- line (\d+)", top[0]))
        review.nvim.keys("<C-d>")
        if "more rows" in top[2]:
            review.nvim.see_no(rf"- line {top[1]} *$")
    assert len(seen) == 200


def test_lines_removed_under_the_last_one_are_signposted(review):
    review.scratch.file("app.py", LONG)
    review.show(
        LONG.replace("line", "row").replace("row 199\nrow 200\n", "").replace("row 19", "line 19")
    )
    review.nvim.keys("G")
    review.nvim.see("line 198 +↓ 2 removed below")


@both_renderers
def test_a_change_past_the_right_edge_is_shown(review):
    review.scratch.file("app.py", "x = 1" + " " * 120 + "\n")
    review.show("x = 1" + " " * 120 + "; hidden()\n")
    review.nvim.see(r"hidden\(\)")


def test_a_long_removed_line_wraps(review):
    review.scratch.file("app.py", "x" * 250 + "END\nsame\n")
    review.show("same\n")
    review.nvim.see("xEND")


@pytest.mark.parametrize("background", ["dark", "light"])
def test_changed_words_stand_out_and_syntax_keeps_its_colours(start_review, background):
    review = start_review(init=f"vim.o.termguicolors, vim.o.background = true, '{background}'")
    review.show()
    nvim = review.nvim
    unchanged, added = colours(nvim, "return 'bye"), colours(nvim, "return 'welcome")
    assert added[0] == unchanged[0]
    assert added[1] != unchanged[1]
    assert colours(nvim, "welcome")[1] != added[1]
    removed = colours(nvim, "return 'hello")
    assert removed not in (added, unchanged)
    assert colours(nvim, "hello") != removed


def test_the_persons_own_highlight_wins(start_review):
    init = (
        "vim.o.termguicolors = true; vim.api.nvim_set_hl(0, 'CodePreviewAdd', { bg = '#123456' })"
    )
    review = start_review(init=init)
    review.show()
    assert colours(review.nvim, "return 'welcome")[1] == ("rgb", (0x12, 0x34, 0x56))


@both_renderers
def test_unchanged_stretches_fold_and_hunk_keys_take_counts(review):
    review.scratch.file("app.py", LONG)
    review.show(THREE_HUNKS)
    review.nvim.see(r"\d+ (unchanged )?lines")
    assert review.nvim.eval("[foldclosed(60) > 0, foldclosed(98)]") == [1, -1]
    for keys, line in [("", 20), ("]c", 100), ("[c", 20), ("2]c", 180), ("9[c", 20)]:
        review.nvim.keys(keys)
        review.nvim.wait_for(f"vim.fn.line('.') == {line}")
    review.nvim.keys("[c")
    review.nvim.see("no more hunks above")


def test_the_diff_follows_typing(review):
    review.show()
    review.nvim.keys("GA # typed")
    review.nvim.see(r"6 +- +return 'bye' *\n +6 \+ +return 'bye' # typed")
    review.nvim.see(r"\+2 -2")
    review.nvim.keys("<Esc>u")
    review.nvim.see(r"\+1 -1")
    review.nvim.keys("u")
    review.nvim.see("Already at oldest change")


@both_renderers
def test_invisible_characters_are_spelled_out(review):
    review.show(NEW + "a = 1\u202e\nb\u200b = 2\nc\U000e0041 = 3\n")
    for pattern in ("<202e>", "<200b>", "<e0041>", "3 invisible characters"):
        review.nvim.see(pattern)


def test_the_bar_gives_way_in_a_narrow_window(start_review):
    review = start_review(size=(44, 20))
    review.show(path=review.scratch.workspace / "a/very/deep/folder/in/the/project/module.py")
    review.nvim.see(r"^ \S*module\.py.*Tester +\+6 -0")


def test_one_key_switches_the_layout_and_keeps_corrections(review):
    call = review.show()
    review.nvim.keys("/welcome<CR>cwhi<Esc>:CodePreview comment mine<CR>")
    for shape in ([2, 2, 1], [1, 3, 1], [2, 1, 0]):
        review.nvim.keys("gL")
        until(lambda shape=shape: review.nvim.eval("[tabpagenr('$'), winnr('$'), &diff]") == shape)
        review.nvim.wait_for_preview("'hi '")
        review.nvim.see("▌ mine")
    review.nvim.keys(":w<CR>")
    assert call.accepted() == NEW.replace("welcome", "hi")
    review.assert_tidy()
    assert len(review.nvim.events("Opened")) == 1
