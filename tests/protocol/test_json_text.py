import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from protocol.errors import LimitError, ParseError
from protocol.json_text import load
from protocol.limits import MESSAGE_DEPTH, MESSAGE_VALUES

_punctuation = st.text('[]{},:"\\ 1')
_values = st.recursive(
    st.none() | st.integers() | _punctuation,
    lambda inner: st.lists(inner) | st.dictionaries(_punctuation, inner),
    max_leaves=10,
)


@given(_values)
def test_sound_json_is_read(value):
    assert load(json.dumps(value)) == value


@given(_punctuation)
def test_any_text_is_judged_as_the_standard_parser_judges_it(text):
    try:
        expected = json.loads(text)
    except ValueError:
        with pytest.raises(ParseError):
            load(text)
    else:
        assert load(text) == expected


def test_punctuation_in_a_string_counts_towards_no_limit():
    text = '\\"[{,' * MESSAGE_VALUES

    assert load(json.dumps([text])) == [text]


@pytest.mark.parametrize(
    ("build", "limit"),
    [(lambda n: "[" * n + "]" * n, MESSAGE_DEPTH), (lambda n: str([0] * n), MESSAGE_VALUES)],
    ids=["depth", "values"],
)
def test_a_limit_is_exact(build, limit):
    assert load(build(limit)) == json.loads(build(limit))
    with pytest.raises(LimitError, match=f"{limit:,}"):
        load(build(limit + 1))
