import pytest

from tests.support.review import every_layout

BEFORE = "a = 1\nsame\nb = 1\nc = 1\nd = 1\nsame too\ngone\nlast\n"
AFTER = "a = 2\nsame\nb = 2\nc = 2\nd = 2\nsame too\nlast\nadded\n"


@pytest.fixture
def review(start_review):
    review = start_review()
    review.scratch.file("app.py", BEFORE)
    return review


@every_layout
def test_accepting_takes_what_is_left(review):
    for keys, result in [
        ("gX", AFTER.replace("a = 2", "a = 1")),
        ("4GgX", AFTER.replace("b = 2\nc = 2\nd = 2", "b = 1\nc = 1\nd = 1")),
        ("4GVgX", AFTER.replace("c = 2", "c = 1")),
        (":3,4CodePreview drop<CR>", AFTER.replace("b = 2\nc = 2", "b = 1\nc = 1")),
        ("7GgX", AFTER.replace("last", "gone\nlast")),
        ("GgX", AFTER.replace("added\n", "")),
        ("gX4GgXu", AFTER.replace("a = 2", "a = 1")),
        ("gXu", AFTER),
    ]:
        call = review.show(AFTER)
        review.nvim.keys(keys + ":w<CR>")
        assert call.accepted() == result, keys
        review.assert_tidy()


@pytest.mark.parametrize("layout", ["tab", "vsplit"])
def test_dropping_from_the_original_side(review):
    call = review.show(AFTER)
    review.nvim.keys("<C-w>h7GgX:w<CR>")
    assert call.accepted() == AFTER.replace("last", "gone\nlast")


@every_layout
@pytest.mark.parametrize("name", ["app.py", "new.py"])
def test_dropping_everything_rejects(review, name):
    call = review.show(AFTER, path=review.scratch.workspace / name)
    review.nvim.keys("ggVGgX")
    review.nvim.see("all dropped")
    review.nvim.keys(":w<CR>")
    assert call.rejected()
    review.assert_tidy()


def test_there_is_nothing_to_drop_on_an_unchanged_line(review):
    review.show(AFTER)
    review.nvim.keys("2GgX")
    review.nvim.see("no change here to drop")
    assert review.nvim.lines() == AFTER.splitlines()
