import pytest

from protocol.preview import Comment
from server.review.comments import on_agents_text

AGENTS = "a\n}\nb\nc\n}\nd\n"


@pytest.mark.parametrize(
    ("corrected", "line", "quote", "wanted"),
    [
        pytest.param(AGENTS, 5, "}", 5, id="untouched"),
        pytest.param("x\ny\n" + AGENTS, 7, "}", 5, id="below an insertion"),
        pytest.param("a\n}\nb\nc\n};\nd\n", 5, "}", 5, id="corrected since"),
        pytest.param("a\n}\n}\nd\n", 3, "c", 4, id="in a dropped hunk"),
        pytest.param("a\n}\nb\nd\nc\n}\nd\n", 4, "d", 3, id="on a line that the user added"),
    ],
)
def test_a_comment_gets_the_line_of_the_agents_own_text(corrected, line, quote, wanted):
    comment = Comment(line=line, end_line=line, text="why?", quote=quote)
    (moved,) = on_agents_text([comment], corrected, AGENTS)
    assert (moved.line, moved.end_line) == (wanted, wanted)
